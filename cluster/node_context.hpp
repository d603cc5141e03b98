#pragma once

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>

#include "millrace/cluster/deployment.hpp"
#include "millrace/cluster/network.hpp"
#include "millrace/cluster/policy.hpp"
#include "millrace/runtime/task/task_host.hpp"

namespace millrace::detail {

/// What a member tells the threads that wait on it.
struct Notices {
  /// Null until the node's plan has been checked.
  std::shared_ptr<const Layout> layout;
  /// Empty while the node has no writer.
  ActorRef<TaskHost> host;
  /// It has joined, and its first tasks are running.
  bool ready = false;
  /// It has left, and none of its tasks can commit.
  bool finished = false;
  /// Why it left, unless it was told to.
  std::exception_ptr failure;
};

class NoticeBoard {
 public:
  template <class Change>
  void post(Change change) {
    const std::scoped_lock lock{mutex_};
    change(notices_);
    changed_.notify_all();
  }

  Notices read() {
    const std::scoped_lock lock{mutex_};
    return notices_;
  }

  /// Returns the notices once `wanted` holds for them, the member has finished, or the deadline has passed.
  template <class Wanted>
  Notices await(Wanted wanted, std::optional<std::chrono::steady_clock::time_point> deadline = {}) {
    std::unique_lock lock{mutex_};
    const auto is_over = [&] { return notices_.finished || wanted(notices_); };
    if (deadline) {
      changed_.wait_until(lock, *deadline, is_over);
    } else {
      changed_.wait(lock, is_over);
    }
    return notices_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  Notices notices_;
};

/// All that a node's control actors use of the world. What it points to must outlive them.
struct NodeContext {
  /// Without a layout.
  Environment environment;
  Network* network = nullptr;
  /// For the control actors' blocking calls, apart from the tasks'.
  Scheduler* errands = nullptr;
  std::shared_ptr<NoticeBoard> notices = std::make_shared<NoticeBoard>();

  wire::NodeInfo self{};
  /// Makes this process's writer ids unique.
  std::string nonce{};
  Intent intent{};
  Policy policy{};
  bool retry_crashed = false;
  /// How long a node that leaves waits for others to warm its tasks.
  Micros drain_timeout = std::chrono::seconds{20};
  Micros pattern_poll = std::chrono::seconds{5};

  [[nodiscard]] Log& log() const { return *environment.log; }
  void say(Severity severity, const std::string& line) const { environment.diagnostics(severity, line); }
};

}  // namespace millrace::detail
