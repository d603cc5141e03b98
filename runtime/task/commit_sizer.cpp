#include "millrace/runtime/task/commit_sizer.hpp"

#include <algorithm>
#include <cmath>

namespace millrace::detail {
namespace {

// By default Kafka measures a quota over a window of about this length.
constexpr std::chrono::duration<double> quota_window = std::chrono::seconds{10};

/// Returns how many bytes take `target_duration`, if `bytes` take `duration`.
double scale_to_target_duration(double bytes, std::chrono::duration<double> duration) {
  return bytes * (CommitSizer::target_duration / std::max(duration, decltype(duration){Micros{1}}));
}

}  // namespace

void CommitSizer::on_commit(const Sample& sample) {
  const auto bytes = static_cast<double>(sample.bytes);
  const auto limit = static_cast<double>(get_byte_limit());
  const double decay = std::exp(-sample.duration / quota_window);
  recent_bytes_ = (recent_bytes_ * decay) + bytes;
  recent_duration_ = (recent_duration_ * decay) + sample.duration;

  // A smaller limit can't shorten a transaction of about the minimum size, so its duration is all latency.
  if (sample.bytes <= 2 * min_bytes && !sample.is_throttled) latency_ = sample.duration;
  latency_ = std::min(latency_, sample.duration);
  const Micros transfer_time = sample.duration - latency_;

  // A quota admits a burst at full speed and then delays every request, so only an average shows its rate.
  const double target_bytes = sample.is_throttled ? scale_to_target_duration(recent_bytes_, recent_duration_)
                                                  : scale_to_target_duration(bytes, transfer_time);
  if (sample.is_throttled || transfer_time > target_duration) {
    if (target_bytes < limit) return set_byte_limit(target_bytes);
  }
  // As in TCP's slow start, the limit grows by the committed bytes. The transaction that first exceeds a
  // quota is then no larger than the burst before it, and so takes about one quota window.
  if (sample.was_limited && target_bytes > limit)
    set_byte_limit(std::min({target_bytes, limit + bytes, 2 * limit}));
}

void CommitSizer::on_failure(std::size_t bytes, Micros duration) {
  if (duration <= target_duration) return;
  set_byte_limit(std::min(static_cast<double>(get_byte_limit()),
                          scale_to_target_duration(static_cast<double>(bytes), duration)) /
                 2);
}

void CommitSizer::set_byte_limit(double bytes) {
  byte_limit_ = static_cast<std::size_t>(
      std::clamp(bytes, static_cast<double>(min_bytes), static_cast<double>(unlimited_bytes)));
}

}  // namespace millrace::detail
