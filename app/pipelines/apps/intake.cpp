#include "millrace/app/pipelines/apps/intake.hpp"

#include <fmt/core.h>

#include <limits>

namespace millrace::pipelines {
namespace {

namespace http = detail::http;
using namespace std::chrono_literals;

constexpr std::size_t most_waiting_bytes = 32 << 20;

http::Response try_later(std::string_view why) {
  http::Response response = http::failure(503, fmt::format("{}; nothing was written", why));
  response.headers = {{"Retry-After", "1"}};
  return response;
}

http::Response accepted(std::size_t records) { return {202, fmt::format("{{\"records\":{}}}\n", records)}; }

}  // namespace

Intake::Intake(const Frame& frame, TopicInfo topic, std::chrono::milliseconds patience)
    : frame_(frame), patience_(patience) {
  switch_to(std::move(topic));
}

void Intake::switch_to(TopicInfo topic) {
  const std::scoped_lock lock{mutex_};
  std::vector<detail::Output> waiting;
  if (outbox_) outbox_->move_to(waiting);
  topic_ = std::move(topic);
  // Sizes are checked as requests come.
  outbox_.emplace([this](const std::string&) {
    return detail::Destination{topic_.partitions, std::numeric_limits<std::size_t>::max()};
  });
  for (const detail::Output& output : waiting) place(output.records);
}

void Intake::place(const RecordBuffer& records) {
  detail::Outbox::Topic& destination = outbox_->topic(topic_.name);
  RecordCursor cursor{records.bytes()};
  for (RecordView record; cursor.next(record);)
    destination.append(destination.partition_of(record.key, 0, keyless_partition_), record);
}

std::optional<http::Response> Intake::refusal(const RecordBuffer& records) const {
  const auto first = first_committing_ ? first_committing_ : first_waiting_;
  if (closed_) return try_later("the source is stopping");
  if (outbox_->bytes() > most_waiting_bytes || (first && Clock::now() - *first > patience_))
    return try_later("commits are not keeping up");
  RecordCursor cursor{records.bytes()};
  for (RecordView record; cursor.next(record);) {
    if (record.payload_size() > topic_.max_record_bytes)
      return http::failure(413,
                           fmt::format("the topic takes records of up to {} bytes", topic_.max_record_bytes));
    if (!record.key && topic_.needs_keys)
      return http::failure(400, "the topic is compacted, so its records need keys");
  }
  return {};
}

void Intake::submit(const RecordBuffer& records, http::Respond respond) {
  std::unique_lock lock{mutex_};
  if (auto response = refusal(records)) {
    lock.unlock();
    return respond(std::move(*response));
  }
  place(records);
  waiters_.push_back({std::move(respond), records.count()});
  if (first_waiting_) return;
  first_waiting_ = Clock::now();
  changed_.notify_one();
}

void Intake::close() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  changed_.notify_one();
}

Intake::Group Intake::next_group(TopicWatch& watch) {
  const auto look_interval = std::max<Clock::duration>(frame_.settings().pattern_poll, 10ms);
  std::unique_lock lock{mutex_};
  // It looks while idle too, since a request that an old limit refuses never gets here.
  do {
    lock.unlock();
    if (auto changed = watch.changed_from(topic_)) switch_to(std::move(*changed));
    lock.lock();
  } while (!changed_.wait_for(lock, look_interval, [&] { return closed_ || !waiters_.empty(); }));
  Group group{{}, std::exchange(waiters_, {})};
  outbox_->move_to(group.outputs);
  first_committing_ = std::exchange(first_waiting_, {});
  keyless_partition_ = (keyless_partition_ + 1) % topic_.partitions;
  return group;
}

void Intake::run(const std::string& writer_id, const std::function<void()>& opened) {
  // At once, so that a transaction which a killed process left open holds up no reader.
  std::unique_ptr<Writer> writer = frame_.log().open_writer(writer_id);
  opened();
  TopicWatch watch{frame_};
  for (Group group = next_group(watch); !group.waiters.empty(); group = next_group(watch)) {
    std::optional<http::Response> failure;
    try {
      if (!writer) writer = frame_.log().open_writer(writer_id);
      commit(*writer, group.outputs);
    } catch (const EnvironmentError& error) {
      frame_.say(Severity::error, error.what());
      failure = writer ? http::failure(500, "the commit failed; the records may or may not have been written")
                       : try_later("the log can't be reached");
      writer.reset();
    }
    {
      const std::scoped_lock lock{mutex_};
      first_committing_.reset();
    }
    for (const Waiter& waiter : group.waiters) waiter.respond(failure ? *failure : accepted(waiter.records));
    if (failure) rest(100ms);
  }
}

}  // namespace millrace::pipelines
