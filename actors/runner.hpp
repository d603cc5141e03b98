#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "millrace/actors/outbox.hpp"
#include "millrace/actors/tick.hpp"
#include "millrace/actors/wiring.hpp"

namespace millrace::detail {

/// Takes the operators of one actor through each tick, and owns their stores.
class Runner {
 public:
  explicit Runner(ActorWiring wiring);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// Opens the stores and makes the operators.
  void open();
  /// Likewise, on an actor whose operator may answer later.
  void open(Scheduler& scheduler, Waker waker);

  [[nodiscard]] bool in_tick() const { return tick_ != nullptr; }
  void begin_tick(std::shared_ptr<Tick> tick);

  /// As `Operator::process`, with stream-time timers fired in their places.
  std::size_t process(Port port, Batch& batch, std::size_t begin, std::size_t end);

  /// Ends the tick on every outlet and, at a barrier, adds this actor's part to the epoch. If the operator
  /// waits instead, the tick stays open.
  void finish_tick();

  /// False if an output is out of credit, or the operator waits; the actor is then resumed, or woken.
  bool has_credit();

  /// Throws if the actor holds too much for the open epoch, with this much input that waits for it.
  void check_held(std::size_t queued_bytes);

  /// Blames the operator and the record in hand.
  [[nodiscard]] OperatorFailure failure(const std::string& what) const;
  [[nodiscard]] const TaskLink& task() const { return *wiring_.task; }

  [[nodiscard]] Meter& meter() const { return meter_; }
  /// What the actor does once its message is handled.
  [[nodiscard]] Activity next_activity() const;

  /// This actor's place for what must last as long as the tick.
  Tick::Arena& arena();

  Operator& operator_at(std::size_t index) { return *hosted_[index].instance; }

  /// Makes an operator the one in hand, for calls that do not go through the runner.
  OperatorContext& enter(std::size_t index) { return *(running_ = &hosted_[index].context); }

 private:
  friend class OperatorContext;
  friend class OutletBase;
  friend class RunnerProbe;

  struct Hosted {
    Hosted(Runner& runner, const OperatorWiring& wiring) : context(runner, wiring) {}

    OperatorContext context;
    std::unique_ptr<Operator> instance;
  };

  struct OwnedStore {
    std::unique_ptr<Store> store;
    std::shared_ptr<void> view;
  };

  Tick::Part& part() { return tick_->parts[wiring_.index]; }
  void count_output(const OperatorWiring& sender, std::size_t records) {
    meter_.records[static_cast<std::size_t>(&sender - wiring_.operators.data())].out.add(records);
  }
  void send(const Edge& edge, std::unique_ptr<Batch> batch);
  Operator& enter_timer(std::size_t index, const Trace& after);
  void interrupt();
  [[nodiscard]] Timestamp first_stream_alarm() const;
  void fire_stream_timers(std::uint64_t before);
  [[nodiscard]] std::size_t next_timer_place(Batch& batch, std::size_t begin, std::size_t end) const;
  void seal(Epoch& epoch);

  ActorWiring wiring_;
  Meter& meter_;
  Scheduler* scheduler_ = nullptr;
  Waker waker_;
  Outbox outbox_;
  std::unique_ptr<RecordGuard> guard_;
  std::map<std::string, OwnedStore> stores_;
  std::deque<Hosted> hosted_;
  OperatorContext* running_ = nullptr;
  std::shared_ptr<Tick> tick_;
  /// The tick's records after which timers have had their turn.
  std::size_t timed_records_ = 0;
  bool started_ = false;
};

}  // namespace millrace::detail
