#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "millrace/actors/async/waiter.hpp"
#include "millrace/actors/custom/directory.hpp"
#include "millrace/actors/custom/guest.hpp"

namespace millrace {

/// Any store's handle.
struct AnyStore : StoreHandle<void> {
  template <class View>
  AnyStore(const StoreHandle<View>& handle) : StoreHandle<void>(handle.declaration()) {}
};

struct ActorOptions {
  /// For `describe()` and error reports.
  std::string name{};
  /// No other step may use them.
  std::vector<AnyStore> stores{};
  /// The actor uses timers or punctuators, which take a store of their own.
  bool timers = false;
  /// The longest that a turn may stay open.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  /// Where the host program finds the actors.
  ActorDirectory directory{};
  /// The host program's system, which must outlive the node. Null means the node's own.
  caf::actor_system* system = nullptr;
};

namespace detail {

using Spawner = std::function<caf::actor(caf::actor_system&)>;

/// The operator that hosts a user's actor. It gives the actor one turn at a time, for a record, a batch, a
/// timer or an errand, and holds its tick open until the actor has no request left unanswered.
class ActorStep : public ProcessorCore {
 public:
  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) final;
  void on_wake() final;
  void end_tick() final;

  [[nodiscard]] ActorContext& user_context() { return user_context_; }

  /// Asks for a turn that no record caused. Safe to call from any thread.
  void add_errand(std::function<void()> work);
  void add_errand(caf::message message);

 protected:
  ActorStep(OperatorContext& context, ProcessorSetup setup, ActorOptions options, Spawner spawn);

  void ask(caf::message question) { guest_->ask(std::move(question)); }
  [[nodiscard]] Stamp stamp() const { return user_context_.stamp(); }
  [[nodiscard]] Stamp stamp(Timestamp timestamp, const Headers& headers) const {
    return user_context_.stamp(timestamp, headers);
  }
  [[noreturn]] static void throw_foreign_record();

 private:
  friend class millrace::ActorContext;

  /// One that no record caused.
  struct Turn {
    Stamp stamp;
    std::optional<std::string> key;
    std::function<void()> work;
  };

  /// Asks the actor about the first of the records, or all. Returns the first that it left out.
  virtual std::size_t offer(Batch& batch, std::size_t begin, std::size_t end) = 0;
  virtual void end_turn() = 0;
  virtual caf::message message_of(const FiredTimer& timer, TimeKind kind) = 0;

  void call_init() final;
  void call_on_timer(const FiredTimer& timer, TimeKind kind) final;
  void call_close() final;

  /// It stands at the trace and timestamp in hand.
  void add_turn(std::optional<std::string> key, std::function<void()> work);
  void take_errands();
  void serve_turns();
  void resume_turn();
  /// Lets the actor run, and then ends the turn or waits.
  void attend();

  ActorOptions options_;
  Spawner spawn_;
  ActorContext user_context_;
  Waiter waiter_;
  caf::actor handle_;
  Guest* guest_ = nullptr;

  std::optional<Turn> open_turn_;
  std::deque<Turn> queued_turns_;
  Micros deadline_{};

  std::mutex errands_mutex_;
  std::vector<std::function<void()>> errands_;
  std::atomic<bool> has_errands_{false};
};

}  // namespace detail
}  // namespace millrace
