#pragma once

#include <optional>

#include "millrace/actors/actor.hpp"
#include "millrace/actors/operator.hpp"

namespace millrace::detail {

/// The steady clock and the alarm of an operator that answers later.
class Waiter {
 public:
  explicit Waiter(const OperatorContext& context) : scheduler_(context.scheduler()), wake_(context.waker()) {}
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() { set_awaiting(false); }

  [[nodiscard]] Micros now() const;

  /// Has `on_wake` called at this time or sooner, which must then ask again.
  void wake_by(Micros due);

  /// Whether an answer from outside is due, which the test driver waits for.
  void set_awaiting(bool awaiting);

 private:
  Scheduler& scheduler_;
  Waker wake_;
  std::optional<Micros> alarm_;
  bool awaiting_ = false;
};

/// Throws SetupError unless the span is from `least` to a year.
void check_wait(const std::string& what, std::chrono::milliseconds span, std::chrono::milliseconds least);

}  // namespace millrace::detail
