#include "millrace/actors/custom/actor_step.hpp"

#include "millrace/actors/scheduler.hpp"

namespace millrace {

ActorContext::ActorContext(detail::ActorStep& step) : BasicContext(step), step_(step) {}

const BasicContext& ActorContext::with_timers() const {
  if (!step_.options_.timers)
    throw SetupError("an actor that uses timers or punctuators needs .timers = true");
  return *this;
}

Punctuation ActorContext::schedule(std::chrono::milliseconds interval, TimeKind kind,
                                   std::function<void(Timestamp)> punctuator,
                                   std::optional<Timestamp> anchor) const {
  if (!punctuator) throw SetupError("a punctuator needs a function");
  const auto in_turn = [step = &step_, call = std::make_shared<decltype(punctuator)>(std::move(punctuator))](
                           Timestamp now) { step->add_turn(std::nullopt, [call, now] { (*call)(now); }); };
  return with_timers().schedule(interval, kind, in_turn, anchor);
}

namespace detail {

ActorStep::ActorStep(OperatorContext& context, ProcessorSetup setup, ActorOptions options, Spawner spawn)
    : ProcessorCore(context, std::move(setup)),
      options_(std::move(options)),
      spawn_(std::move(spawn)),
      user_context_(*this),
      waiter_(context) {}

void ActorStep::call_init() {
  handle_ = spawn_(options_.system != nullptr ? *options_.system : context_.scheduler().system());
  guest_ = static_cast<Guest*>(caf::actor_cast<caf::abstract_actor*>(handle_));
  guest_->in_turn_ = true;
  try {
    guest_->move_in(*this, context_.waker());
    attend();
  } catch (...) {
    guest_->dismiss();
    throw;
  }
  options_.directory.add(*this, context_.partition(), handle_);
}

void ActorStep::call_close() {
  options_.directory.remove(*this);
  guest_->dismiss();
}

// Not `for_each`: a failure ends the actor, so the next record could not go on without this one.
std::size_t ActorStep::process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) {
  do {
    if (has_errands_ && !context_.waiting) {
      context_.current = batch.stamp(begin).trace;
      context_.current = context_.trace_for({});
      take_errands();
    }
    if (context_.waiting) break;
    guest_->in_turn_ = true;
    begin = offer(batch, begin, end);
    attend();
  } while (begin < end && !context_.blocked);
  return begin;
}

void ActorStep::end_tick() {
  if (has_errands_ && !context_.waiting) take_errands();
  if (!context_.waiting) ProcessorCore::end_tick();
}

void ActorStep::on_wake() {
  if (open_turn_) resume_turn();
  if (!guest_->in_turn_) context_.current = nullptr;
  attend();
  serve_turns();
}

void ActorStep::attend() {
  guest_->handle_mail();
  if (!guest_->in_turn_) return;
  const bool was_waiting = std::exchange(context_.waiting, guest_->has_open_requests());
  waiter_.set_awaiting(context_.waiting);
  if (!context_.waiting) {
    // Turns do not overlap, so a tick also waits for the turns of the ticks before it.
    constexpr int earlier_tick_count = 3;
    if (was_waiting)
      context_.record_call_latency(earlier_tick_count * (waiter_.now() - (deadline_ - options_.timeout)));
    guest_->in_turn_ = false;
    open_turn_.reset();
    return end_turn();
  }
  if (!was_waiting) deadline_ = waiter_.now() + options_.timeout;
  if (was_waiting && waiter_.now() >= deadline_)
    throw Error("the actor did not answer within " + std::to_string(options_.timeout.count()) + " ms");
  waiter_.wake_by(deadline_);
}

void ActorStep::call_on_timer(const FiredTimer& timer, TimeKind kind) {
  add_turn(timer.key, [this, message = message_of(timer, kind)]() mutable { ask(std::move(message)); });
}

void ActorStep::add_errand(caf::message message) {
  add_errand([this, message = std::move(message)]() mutable { ask(std::move(message)); });
}

void ActorStep::add_errand(std::function<void()> work) {
  const std::scoped_lock lock{errands_mutex_};
  errands_.push_back(std::move(work));
  if (!has_errands_.exchange(true)) context_.request_tick();
}

void ActorStep::take_errands() {
  std::unique_lock lock{errands_mutex_};
  auto errands = std::exchange(errands_, {});
  has_errands_ = false;
  lock.unlock();
  context_.timestamp = time_in_hand(context_, TimeKind::wall);
  for (auto& work : errands) add_turn(std::nullopt, std::move(work));
}

void ActorStep::add_turn(std::optional<std::string> key, std::function<void()> work) {
  queued_turns_.push_back({{context_.timestamp, context_.current}, std::move(key), std::move(work)});
  serve_turns();
}

void ActorStep::serve_turns() {
  while (!context_.waiting && !queued_turns_.empty()) {
    open_turn_ = std::move(queued_turns_.front());
    queued_turns_.pop_front();
    resume_turn();
    guest_->in_turn_ = true;
    guest_->perform(open_turn_->work);
    attend();
  }
}

// Other timers may have come due, and been queued, since the turn began.
void ActorStep::resume_turn() {
  context_.current = open_turn_->stamp.trace;
  take_in_hand(open_turn_->stamp.timestamp, open_turn_->key);
}

void ActorStep::throw_foreign_record() {
  throw Error("that record is not of the batch in hand: take a batch's records by reference");
}

}  // namespace detail
}  // namespace millrace
