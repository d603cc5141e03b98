#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <deque>

#include "millrace/actors/actor.hpp"

namespace millrace::detail {

/// Times the ticks in flight, and chooses how many records one may take, so that slow operators do not delay
/// the commits, queries and handovers that wait behind a task's ticks.
class TickSizer {
 public:
  static constexpr Micros longest_tick = std::chrono::milliseconds{200};

  /// It starts small, since the cost of a record is not known yet.
  explicit TickSizer(std::size_t ceiling) : ceiling_(ceiling), most_(std::min(small_tick_records, ceiling)) {}

  [[nodiscard]] std::size_t most_records() const { return most_; }
  [[nodiscard]] std::size_t in_flight() const { return in_flight_.size(); }

  void on_sent(std::size_t records, Micros now) { in_flight_.push_back({records, now}); }

  /// `call_latency` is how long asynchronous operators waited for their slowest external calls. A smaller
  /// tick would not shorten that, so each tick in flight may take two such round trips longer.
  void on_done(Micros now, Micros call_latency = {}) {
    for (Sent& sent : in_flight_) sent.allowance = std::max(sent.allowance, 2 * call_latency);
    const auto [records, sent_at, allowance] = in_flight_.front();
    in_flight_.pop_front();
    if (records == 0) return;
    const Micros duration = std::max(now - sent_at, Micros{1});
    const auto count_records_within = [&](Micros limit) {
      return static_cast<std::size_t>(static_cast<Micros::rep>(records) * limit / duration);
    };
    if (duration > longest_tick + allowance) {
      const std::size_t min_records =
          std::clamp<std::size_t>(count_records_within(max_small_tick_duration), 1, small_tick_records);
      most_ = std::min(most_, std::max(count_records_within(longest_tick + allowance), min_records));
    } else if (records == most_ && duration <= longest_tick / 2 + allowance) {
      most_ = std::min(std::clamp(count_records_within(longest_tick / 2), 2 * most_, 8 * most_), ceiling_);
    }
  }

 private:
  /// A tick's duration includes its wait for a thread, so it shrinks below this size only if it exceeds
  /// `max_small_tick_duration`.
  static constexpr std::size_t small_tick_records = 4;
  static constexpr Micros max_small_tick_duration = std::chrono::seconds{1};

  struct Sent {
    std::size_t records;
    Micros at;
    Micros allowance{0};
  };

  std::size_t ceiling_;
  std::size_t most_;
  std::deque<Sent> in_flight_;
};

}  // namespace millrace::detail
