#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>

#include "millrace/actors/batch.hpp"

namespace millrace::detail {

/// An edge between two actors, and its credit. A sender that is out of credit finishes the record in hand,
/// then waits without holding a thread.
class Channel {
 public:
  /// Both are set before the first tick.
  std::function<void(std::unique_ptr<Batch>)> deliver;
  std::function<void()> resume_sender;

  /// False if the sender should now wait.
  bool send(std::unique_ptr<Batch> batch) {
    const std::size_t bytes = batch->bytes;
    const std::size_t before = in_flight_.fetch_add(bytes);
    deliver(std::move(batch));
    return before + bytes <= credit;
  }

  /// If it returns false, `resume_sender` is called once there is credit again.
  bool has_credit() {
    if (in_flight_ <= credit) return true;
    sender_waits_ = true;
    return in_flight_ <= credit;
  }

  /// The receiver is done with this many bytes.
  void release(std::size_t bytes) {
    if (in_flight_.fetch_sub(bytes) - bytes <= credit && sender_waits_.exchange(false)) resume_sender();
  }

 private:
  static constexpr std::size_t credit = 512 << 10;

  std::atomic<std::size_t> in_flight_{0};
  std::atomic<bool> sender_waits_{false};
};

}  // namespace millrace::detail
