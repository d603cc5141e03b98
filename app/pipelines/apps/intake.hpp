#pragma once

#include <condition_variable>
#include <mutex>

#include "millrace/app/http/message.hpp"
#include "millrace/app/pipelines/apps/frame.hpp"
#include "millrace/app/pipelines/apps/topic_watch.hpp"
#include "millrace/app/pipelines/clock.hpp"

namespace millrace::pipelines {

/// Commits the records of all the requests that came during the last commit in one transaction, and then
/// answers them. A request's records are committed together or not at all.
class Intake {
 public:
  /// While a request has waited for longer than `patience`, new ones are turned away.
  Intake(const Frame& frame, TopicInfo topic, std::chrono::milliseconds patience);

  /// Called from any thread. It never blocks.
  void submit(const RecordBuffer& records, detail::http::Respond respond);

  /// Returns after `close`, once all requests are answered. `opened` is called once it can write.
  void run(const std::string& writer_id, const std::function<void()>& opened);
  void close();

 private:
  struct Waiter {
    detail::http::Respond respond;
    std::size_t records = 0;
  };

  struct Group {
    std::vector<detail::Output> outputs;
    std::vector<Waiter> waiters;
  };

  /// Has no waiters once it is closed and empty.
  Group next_group(TopicWatch& watch);
  /// Places the requests that wait, and all later ones, among this topic's partitions.
  void switch_to(TopicInfo topic);
  void place(const RecordBuffer& records);
  [[nodiscard]] std::optional<detail::http::Response> refusal(const RecordBuffer& records) const;

  const Frame& frame_;
  std::chrono::milliseconds patience_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// Only `run` changes it.
  TopicInfo topic_;
  std::optional<detail::Outbox> outbox_;
  std::vector<Waiter> waiters_;
  /// When the first of `waiters_` came, and the first of the group that is being committed.
  std::optional<Clock::time_point> first_waiting_;
  std::optional<Clock::time_point> first_committing_;
  std::int32_t keyless_partition_ = 0;
  bool closed_ = false;
};

}  // namespace millrace::pipelines
