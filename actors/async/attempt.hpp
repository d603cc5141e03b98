#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "millrace/actors/operator.hpp"

namespace millrace::detail {

struct CallAnswer {
  enum class Kind : std::uint8_t { succeeded, failed, rejected };

  Kind kind = Kind::succeeded;
  /// Null for a null value.
  std::shared_ptr<void> value{};
  std::string why{};
  /// Set if the call threw what no record is to blame for.
  std::exception_ptr blameless{};
  std::chrono::steady_clock::time_point answered_at{};
};

/// Where the answers to one operator's calls gather, from any thread.
class AnswerBox {
 public:
  using Answers = std::vector<std::pair<std::uint64_t, CallAnswer>>;

  explicit AnswerBox(Waker wake) : wake_(std::move(wake)) {}

  void put(std::uint64_t call, CallAnswer answer);
  Answers take();

 private:
  Waker wake_;
  std::mutex mutex_;
  Answers answers_;
};

/// One try at one call, which its Replies share. It gives exactly one answer.
class Attempt {
 public:
  Attempt(std::shared_ptr<AnswerBox> box, std::uint64_t call) : box_(std::move(box)), call_(call) {}
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  void answer(CallAnswer answer) {
    if (!answered_.exchange(true)) box_->put(call_, std::move(answer));
  }
  [[nodiscard]] bool is_answered() const { return answered_; }

 private:
  std::shared_ptr<AnswerBox> box_;
  std::uint64_t call_;
  std::atomic<bool> answered_{false};
};

}  // namespace millrace::detail
