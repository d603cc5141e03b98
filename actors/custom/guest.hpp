#pragma once

#include <atomic>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_execution_unit.hpp>
#include <functional>
#include <optional>
#include <string>

#include "millrace/actors/custom/actor_context.hpp"
#include "millrace/actors/custom/spawn_without_arguments.hpp"

namespace millrace::detail {

/// The base of users' actors. To CAF it is an ordinary event-based actor, but its step schedules it: its
/// handlers run inside the step's own, so stores and batches need no lock and no copy.
class Guest : public caf::event_based_actor {
 public:
  explicit Guest(caf::actor_config& config);

  /// Times, timers, and where the record in hand came from. Throws Error unless a turn is open.
  ActorContext& task();

  /// This partition of the store. Throws Error unless a turn is open.
  template <class View>
  View& store(const StoreHandle<View>& handle) {
    return task().store(handle);
  }

  /// Calls `work` in a turn of its own, soon: the way to emit or use a store for any other message.
  void take_turn(std::function<void()> work);

  using caf::event_based_actor::enqueue;
  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit* unit) final;
  void launch(caf::execution_unit* unit, bool lazy, bool hide) final;

 protected:
  /// Throws Error unless a turn is open.
  [[nodiscard]] ActorStep& step_in_turn() const {
    if (!in_turn_) throw_out_of_turn();
    return *step_;
  }

 private:
  friend class ActorStep;

  /// Stands in for CAF's scheduler.
  struct Bell final : caf::execution_unit {
    using caf::execution_unit::execution_unit;
    void exec_later(caf::resumable* actor) override;

    std::atomic<bool> has_mail{false};
    /// The step is about to look at `has_mail`, so it need not be woken.
    std::atomic<bool> attended{true};
    Waker wake;
  };

  [[noreturn]] static void throw_out_of_turn();

  // These are the step's. All but `dismiss` throw Error if the actor ends, or answers with an error.

  void move_in(ActorStep& step, Waker wake);
  /// Sends the actor a request, which keeps the turn open until it is answered.
  void ask(caf::message question);
  /// Calls `work` as if it were a handler.
  void perform(const std::function<void()>& work);
  void handle_mail();
  [[nodiscard]] bool has_open_requests() const;
  void dismiss();
  [[noreturn]] void throw_ended();

  Bell bell_;
  /// Sends the actors that this one wakes to CAF's scheduler.
  caf::scoped_execution_unit others_;
  ActorStep* step_ = nullptr;
  bool in_turn_ = false;
  std::optional<std::string> failure_;
};

}  // namespace millrace::detail
