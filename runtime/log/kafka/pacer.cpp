#include "millrace/runtime/log/kafka/pacer.hpp"

#include <algorithm>
#include <array>

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kib = 1024;
// librdkafka allocates about this much for each record in a queue, beside its bytes.
constexpr std::size_t record_overhead = 400;
// About what a record takes in a batch, beside its bytes.
constexpr std::size_t record_framing = 10;
// A reader without a backlog for this long turns quiet.
constexpr auto calm_time = 1s;
// Each change of pace throws a queue away.
constexpr auto time_held_back = 5s;

}  // namespace

FetchLimits limits_of(Pace pace) {
  constexpr std::array<FetchLimits, 5> limits{{{64 * kib, {2000, 128 * kib}},
                                               {16 * kib, {250, 16 * kib}},
                                               {128 * kib, {2000, 128 * kib}},
                                               {1024 * kib, {5000, 1024 * kib}},
                                               {128 * kib, {2000, 128 * kib}}}};
  return limits.at(static_cast<std::size_t>(pace));
}

std::chrono::milliseconds get_max_fetch_wait(Pace pace) {
  if (pace == Pace::remote) return 5s;
  return pace == Pace::quiet ? 100ms : 5ms;
}

std::size_t PrefetchBudget::get_decompression_limit(Pace pace, std::size_t response_bytes) {
  constexpr std::size_t min_limit = 1024 * kib;
  // A fetch ends at a whole batch, so each partition with a backlog fills at least half of its own.
  const std::size_t partition_count = 1 + (2 * response_bytes / limits_of(pace).fetch_bytes);
  const std::scoped_lock lock{mutex_};
  const std::size_t share =
      limit_ / std::max<std::size_t>(pace == Pace::quiet ? reader_count_ : busy_readers_, 1);
  return std::max(min_limit, std::min(share * partition_count, limit_ / 2));
}

FetchPacer::FetchPacer(PrefetchBudget& budget, Time now) : budget_(budget), calm_at_(now + calm_time) {
  const std::scoped_lock lock{budget_.mutex_};
  ++budget_.reader_count_;
  set(Pace::slow, 0);
}

FetchPacer::~FetchPacer() {
  const std::scoped_lock lock{budget_.mutex_};
  --budget_.reader_count_;
  set(Pace::quiet, 0);
}

void FetchPacer::set(Pace pace, std::size_t weight) {
  if (pace_ != Pace::quiet) --budget_.busy_readers_;
  if (pace != Pace::quiet) ++budget_.busy_readers_;
  if (weight_ > 0) --budget_.weighed_readers_;
  if (weight > 0) ++budget_.weighed_readers_;
  budget_.used_ = budget_.used_ - weight_ + weight;
  pace_ = pace;
  weight_ = weight;
}

void FetchPacer::on_arrival(RecordCount queued, bool is_behind, Time now) {
  if (pace_ == Pace::quiet) return;
  const std::size_t weight = queued.bytes + (queued.records * record_overhead);
  const std::size_t fetch = limits_of(pace_).fetch_bytes;
  const auto weight_at = [&](Pace pace) {
    return weight * (limits_of(pace).fetch_bytes / kib) / (fetch / kib);
  };
  // Only a full fetch shows what the next may bring.
  const bool is_full = is_behind && queued.bytes + (queued.records * record_framing) >= fetch / 2;

  const std::scoped_lock lock{budget_.mutex_};
  set(pace_, is_full ? weight : std::max(weight, weight_));
  const std::size_t fair_share = budget_.limit_ / budget_.busy_readers_;
  if (pace_ > Pace::slow && budget_.used_ > budget_.limit_ && weight > fair_share) {
    const Pace slower = pace_ == Pace::fast ? Pace::medium : Pace::slow;
    held_back_until_ = now + time_held_back;
    return set(slower, weight_at(slower));
  }
  if (!is_full || now < held_back_until_) return;
  // Those that have fetched nothing yet are taken to be like this one.
  const std::size_t others =
      budget_.used_ - weight_ + ((budget_.busy_readers_ - budget_.weighed_readers_) * weight);
  for (const Pace faster : {Pace::fast, Pace::medium}) {
    const std::size_t expected = weight_at(faster);
    // One that takes its fair share from a full budget slows down those that have more.
    const bool fits = expected <= fair_share || others + expected <= budget_.limit_;
    // A fetch ends at a whole batch, so the one that was weighed may have been only half full.
    const bool is_safe = 2 * expected <= budget_.limit_;
    if (faster > pace_ && fits && is_safe) return set(faster, expected);
  }
}

void FetchPacer::on_read(RecordCount read, Time now) {
  const RecordCount backlog = limits_of(Pace::quiet).queue;
  streak_.records += read.records;
  streak_.bytes += read.bytes;
  if (streak_.records < backlog.records && streak_.bytes < backlog.bytes) return;
  calm_at_ = now + calm_time;
  if (pace_ != Pace::quiet) return;
  const std::scoped_lock lock{budget_.mutex_};
  set(Pace::slow, 0);
}

void FetchPacer::on_empty(Time now) {
  if (pace_ == Pace::quiet || now < calm_at_) return;
  const std::scoped_lock lock{budget_.mutex_};
  set(Pace::quiet, 0);
}

void RemoteReadDetector::on_stall(Time now) {
  if (!stalled_since_) stalled_since_ = now;
  if (now - *stalled_since_ >= stall_timeout) remote_until_ = now + remote_duration;
}

void RemoteReadDetector::on_records(Time now) {
  stalled_since_.reset();
  if (remote_until_ && now >= *remote_until_) remote_until_.reset();
}

}  // namespace millrace::detail
