#include "millrace/actors/operator_actor.hpp"

#include <algorithm>

namespace millrace::detail {

OperatorActor::OperatorActor(ActorWiring wiring, std::vector<InputWiring> inputs)
    : runner_(std::move(wiring)) {
  for (InputWiring& input : inputs) static_cast<InputWiring&>(inputs_.emplace_back()) = std::move(input);
}

void OperatorActor::on_start() {
  runner_.open(scheduler(), [me = self(this)](Micros delay) { me.send_after(delay, &OperatorActor::wake); });
}

// An operator that answers later has its actor to itself.
void OperatorActor::wake() {
  if (failed_) return;
  const RunnerProbe::Invocation invocation{runner_};
  runner_.meter().begin(Activity::busy);
  runner_.enter(0);
  runner_.operator_at(0).on_wake();
  process_inputs();
}

void OperatorActor::on_exception(const std::string& what) {
  if (!std::exchange(failed_, true)) runner_.task().failed(runner_.failure(what));
}

void OperatorActor::receive(std::size_t input, std::unique_ptr<Batch> batch) {
  if (failed_) return;
  const RunnerProbe::Invocation invocation{runner_};
  runner_.meter().begin(Activity::busy);
  if (!runner_.in_tick()) runner_.begin_tick(batch->tick);
  runner_.operator_at(inputs_[input].port.operator_index).look_ahead(*batch);
  inputs_[input].batches.push_back(std::move(batch));
  process_inputs();
}

void OperatorActor::run() {
  if (failed_) return;
  const RunnerProbe::Invocation invocation{runner_};
  runner_.meter().begin(Activity::busy);
  process_inputs();
}

void OperatorActor::process_inputs() {
  while (runner_.in_tick() && runner_.has_credit() && step()) {
  }
  runner_.meter().begin(runner_.next_activity());
}

void OperatorActor::Input::drop_finished_batches() {
  while (!ended_tick && !batches.empty() && next == batches.front()->size()) {
    ended_tick = batches.front()->ends_tick;
    channel->release(batches.front()->bytes);
    batches.pop_front();
    next = 0;
  }
  if (ended_tick || batches.empty()) lifted_bytes = 0;
}

const Trace& OperatorActor::Input::newest() const {
  const Trace* last = &head();
  for (const auto& batch : batches) {
    if (batch->size() > 0) last = batch->stamp(batch->size() - 1).trace;
    if (batch->ends_tick) break;
  }
  return *last;
}

bool OperatorActor::step() {
  Input* first = nullptr;
  const Trace* rival = nullptr;
  for (Input& input : inputs_) input.drop_finished_batches();
  for (Input& input : inputs_) {
    if (input.ended_tick) continue;
    if (input.batches.empty()) {
      if (input.follows_fork) lift_credit();
      return false;
    }
    const Trace* head = &input.head();
    if (first == nullptr || precedes(*head, first->head())) {
      head = first == nullptr ? nullptr : &first->head();
      first = &input;
    }
    if (head != nullptr && (rival == nullptr || precedes(*head, *rival))) rival = head;
  }

  if (first == nullptr) return finish_tick();

  Batch& batch = *first->batches.front();
  std::size_t end = rival == nullptr ? batch.size() : first->next + 1;
  while (end < batch.size() && precedes(*batch.stamp(end).trace, *rival)) ++end;
  do {
    first->next = runner_.process(first->port, batch, first->next, end);
  } while (first->next < end && runner_.has_credit());
  return true;
}

bool OperatorActor::finish_tick() {
  runner_.finish_tick();
  if (runner_.in_tick()) return false;
  for (Input& input : inputs_) {
    input.ended_tick = false;
    if (!runner_.in_tick() && !input.batches.empty()) runner_.begin_tick(input.batches.front()->tick);
  }
  return true;
}

// The awaited input can't speak while its fork waits on ours, so the rest of this tick comes without credit.
void OperatorActor::lift_credit() {
  for (Input& input : inputs_) {
    if (input.ended_tick) continue;
    for (const auto& batch : input.batches) {
      input.lifted_bytes += batch->bytes;
      input.channel->release(std::exchange(batch->bytes, 0));
      if (batch->ends_tick) break;
    }
    if (input.lifted_bytes <= runner_.task().most_held_bytes) continue;
    runner_.enter(input.port.operator_index).current = &input.newest();
    runner_.check_held(input.lifted_bytes);
  }
}

}  // namespace millrace::detail
