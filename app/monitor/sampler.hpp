#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <thread>

#include "millrace/app/monitor/lag_finder.hpp"
#include "millrace/app/monitor/reading.hpp"

namespace millrace::detail {

/// Turns a node's meters into rates, shares and lags every two seconds, on a thread of its own, and puts
/// those figures on its board. It ends when the node has finished, which the destructor waits for.
class Sampler {
 public:
  explicit Sampler(Session session);

  /// Whether the cluster had this node down as leaving at the last sample.
  [[nodiscard]] bool is_leaving() const { return is_leaving_; }

  /// Stops increasing while the node's control actor does not respond.
  [[nodiscard]] std::uint64_t get_cycle_count() const { return cycle_count_; }

 private:
  void run();
  void sample(Timestamp time, const Layout& layout);
  void add_rates(wire::Figures& figures, std::map<TaskId, wire::Figures::Task>& tasks) const;
  void add_point(Timestamp time, const wire::Figures& figures);

  Session session_;
  LagFinder lags_{session_};
  /// The last few, oldest first.
  std::deque<Reading> readings_;
  wire::Figures::History history_;
  std::atomic<bool> is_leaving_ = false;
  std::atomic<std::uint64_t> cycle_count_ = 0;
  std::jthread thread_;
};

}  // namespace millrace::detail
