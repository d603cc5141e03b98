#pragma once

#include <functional>
#include <string>
#include <utility>

#include "millrace/actors/scheduler.hpp"

namespace millrace::detail {

/// Makes blocking calls one at a time on an actor of its own, so that its owner keeps handling messages.
/// Calls that are not due when it is destroyed are dropped.
class BackgroundCaller {
 public:
  explicit BackgroundCaller(Scheduler& scheduler) : worker_(scheduler.spawn<Worker>()) {}
  BackgroundCaller(const BackgroundCaller&) = delete;
  BackgroundCaller& operator=(const BackgroundCaller&) = delete;
  ~BackgroundCaller() { worker_.stop(); }

  /// `call` must catch its own exceptions.
  void call_after(Micros delay, std::function<void()> call) const {
    worker_.send_after(delay, [call = std::move(call)](Worker& /*worker*/) { call(); });
  }

 private:
  struct Worker final : Actor {
    void on_exception(const std::string& /*message*/) override {}
  };

  ActorRef<Worker> worker_;
};

}  // namespace millrace::detail
