#include "millrace/actors/runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "millrace/actors/actor.hpp"
#include "millrace/actors/epoch.hpp"
#include "millrace/actors/outlet.hpp"
#include "millrace/actors/record_guard.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/store.hpp"

namespace millrace::detail {

Runner::Runner(ActorWiring wiring)
    : wiring_(std::move(wiring)),
      meter_(*wiring_.task->meters.at(wiring_.index)),
      outbox_(wiring_.task->find_destination) {}

Runner::~Runner() {
  const RunnerProbe::Invocation invocation{*this};
  for (std::size_t index = 0; index < hosted_.size() && hosted_[index].instance; ++index) {
    enter(index).current = nullptr;
    try {
      operator_at(index).close();
    } catch (...) {
      wiring_.task->diagnostics(Severity::error, "operator '" + running_->name() +
                                                     "' failed to close: " + current_exception_text());
    }
  }
  meter_.begin(Activity::stopped);
}

void Runner::open() {
  const RunnerProbe::Invocation invocation{*this};
  if (!task().dead_letters.topic.empty())
    guard_ = std::make_unique<RecordGuard>(task().dead_letters, outbox_);
  for (const OperatorWiring& wiring : wiring_.operators) {
    Hosted& hosted = hosted_.emplace_back(*this, wiring);
    running_ = &hosted.context;
    hosted.context.guard_ = guard_.get();
    for (const std::string& name : wiring.stores) {
      if (stores_.contains(name)) continue;
      stores_[name].store = wiring_.task->open_store(name);
      if (guard_) stores_[name].store->note_changes_in(guard_->journal());
    }
    hosted.instance = wiring.make(hosted.context);
  }
}

void Runner::open(Scheduler& scheduler, Waker waker) {
  scheduler_ = &scheduler;
  waker_ = std::move(waker);
  open();
}

void Runner::begin_tick(std::shared_ptr<Tick> tick) {
  tick_ = std::move(tick);
  timed_records_ = 0;
  if (std::exchange(started_, true)) return;
  // A task's first tick has no records, so what `start` emits can't be out of order.
  for (std::size_t index = 0; index < hosted_.size(); ++index) enter_timer(index, tick_->end).start();
}

std::size_t Runner::process(Port port, Batch& batch, std::size_t begin, std::size_t end) {
  fire_stream_timers(batch.stamp(begin).trace->order);
  end = next_timer_place(batch, begin, end);
  enter(port.operator_index);
  const std::size_t next = operator_at(port.operator_index).process(port.number, batch, begin, end);
  meter_.records[port.operator_index].in.add(next - begin);
  // A timer that was just set must not fire in the place of an earlier record.
  if (next > begin) timed_records_ = std::max(timed_records_, record_of(batch.stamp(next - 1).trace->order));
  if (next == batch.size()) {
    for (auto& [name, owned] : stores_) owned.store->trim();
  }
  if (next == batch.size() || next < end) check_held(0);
  return next;
}

// An epoch can't end inside a tick. The task's next incarnation commits all before the record in hand, so it
// halts only for one that is too much on its own.
void Runner::check_held(std::size_t queued_bytes) {
  // A small changed row takes a few times its stored size in the cache.
  constexpr std::size_t cached_per_stored_byte = 4;
  std::size_t bytes = queued_bytes + outbox_.bytes();
  for (const auto& [name, owned] : stores_) {
    const std::size_t changed = owned.store->unsealed_bytes();
    bytes += std::clamp(owned.store->cached_bytes(), changed, cached_per_stored_byte * changed);
  }
  if (const auto& made = part().arena)
    bytes += (made->traces.size() * sizeof(Trace)) + (made->paths.size() * sizeof(Path));
  if (bytes <= task().most_held_bytes) return;
  throw EnvironmentError{
      fmt::format("its results for one commit are over the limit of {} MiB, which is half of the node's "
                  "memory: raise --memory",
                  task().most_held_bytes >> 20)};
}

Operator& Runner::enter_timer(std::size_t index, const Trace& after) {
  Trace& trace = arena().traces.emplace_back();
  trace.order = after.order + wiring_.operators[index].rank;
  trace.stream_time = after.stream_time;
  trace.watermarks = after.watermarks;
  enter(index).current = &trace;
  return operator_at(index);
}

void Runner::interrupt() {
  for (Hosted& hosted : hosted_) hosted.context.blocked = true;
}

Timestamp Runner::first_stream_alarm() const {
  Timestamp first = end_of_time;
  for (const Hosted& hosted : hosted_) first = std::min(first, hosted.context.stream_alarm);
  return first;
}

// The first of the items that comes after the source record which reaches the alarm.
std::size_t Runner::next_timer_place(Batch& batch, std::size_t begin, std::size_t end) const {
  const Timestamp alarm = first_stream_alarm();
  if (alarm == end_of_time) return end;
  const auto untimed = tick_->records | std::views::drop(timed_records_);
  const auto ringing = std::ranges::lower_bound(untimed, alarm, {}, &Trace::stream_time);
  if (ringing == untimed.end()) return end;
  const auto rest = std::views::iota(begin + 1, end);
  const auto place = std::ranges::upper_bound(
      rest, ringing->order, {}, [&](std::size_t item) { return batch.stamp(item).trace->order; });
  return place == rest.end() ? end : *place;
}

void Runner::fire_stream_timers(std::uint64_t before) {
  if (first_stream_alarm() == end_of_time) {
    timed_records_ = std::max(timed_records_, record_of(before));
    return;
  }
  for (; timed_records_ <= tick_->records.size(); ++timed_records_) {
    const Trace& record =
        timed_records_ < tick_->records.size() ? tick_->records[timed_records_] : tick_->end;
    for (std::size_t index = 0; index < hosted_.size(); ++index) {
      if (record.order + wiring_.operators[index].rank >= before) return;
      const Timestamp alarm = hosted_[index].context.stream_alarm;
      if (alarm != end_of_time && record.stream_time >= alarm) {
        enter_timer(index, record).on_stream_time(record.stream_time);
      }
    }
  }
}

void Runner::finish_tick() {
  fire_stream_timers(std::numeric_limits<std::uint64_t>::max());
  for (std::size_t index = 0; index < hosted_.size(); ++index) {
    Operator& instance = enter_timer(index, tick_->end);
    const Trace* const after_records = running_->current;
    instance.end_tick();
    if (hosted_[index].context.waiting) return;
    running_->current = after_records;
    if (tick_->barrier) instance.flush();
    for (OutletBase* outlet : hosted_[index].context.outlets_) outlet->send(true);
  }
  if (tick_->barrier) seal(*tick_->barrier);

  std::size_t& bytes = part().epoch_bytes;
  bytes = outbox_.bytes();
  for (const auto& [name, owned] : stores_) bytes += owned.store->unsealed_bytes();
  for (Hosted& hosted : hosted_) {
    bytes += hosted.instance->held_bytes();
    hosted.context.current = nullptr;
  }
  meter_.probe.wait_for_sampler();
  if (std::shared_ptr<Tick> tick = std::move(tick_); --tick->unfinished == 0)
    wiring_.task->tick_done(std::move(tick));
}

void Runner::seal(Epoch& epoch) {
  // A user's function may have caught the failure of a look-up.
  for (const auto& [name, table] : task().global_tables) table->shard->check();
  std::vector<StoreChanges> changes;
  for (auto& [name, owned] : stores_) {
    const auto owner = std::ranges::find_if(wiring_.operators, [&sought = name](const OperatorWiring& each) {
      return std::ranges::contains(each.stores, sought);
    });
    enter(static_cast<std::size_t>(owner - wiring_.operators.begin())).current = nullptr;
    if (SealedEpoch sealed = owned.store->seal(tick_->wall_time); sealed.number != 0) {
      changes.push_back({name, std::move(sealed), owned.store->shard(), owned.store->progress()});
    }
    for (PendingQuery& pending : epoch.queries) {
      if (pending.store == name) pending.rows = owned.store->answer(pending.query);
    }
  }

  const std::scoped_lock lock{epoch.mutex};
  std::ranges::move(changes, std::back_inserter(epoch.changes));
  outbox_.move_to(epoch.outputs);
  for (Hosted& hosted : hosted_) {
    for (std::size_t reason = 0; reason < drop_reason_names.size(); ++reason) {
      if (const auto count = std::exchange(hosted.context.drops_[reason], 0)) {
        epoch.drops.push_back({hosted.context.name(), static_cast<DropReason>(reason), count});
      }
    }
  }
}

void Runner::send(const Edge& edge, std::unique_ptr<Batch> batch) {
  if (edge.channel && running_->can_undo()) {
    return guard_->journal().put_off(
        [this, &edge, held = std::make_shared<decltype(batch)>(std::move(batch))] {
          send(edge, std::move(*held));
        });
  }
  if (edge.channel) {
    batch->tick = tick_;
    if (!edge.channel->send(std::move(batch))) interrupt();
    return;
  }
  OperatorContext* const caller = running_;
  meter_.records[edge.local.operator_index].in.add(batch->size());
  for (std::size_t next = 0; next < batch->size();) {
    enter(edge.local.operator_index);
    next = operator_at(edge.local.operator_index).process(edge.local.number, *batch, next, batch->size());
  }
  running_ = caller;
}

bool Runner::has_credit() {
  if (hosted_.front().context.waiting) return false;
  if (!hosted_.front().context.blocked) return true;
  for (const OperatorWiring& wiring : wiring_.operators) {
    for (const std::vector<Edge>& edges : wiring.outlets) {
      if (std::ranges::any_of(edges,
                              [](const Edge& edge) { return edge.channel && !edge.channel->has_credit(); })) {
        return false;
      }
    }
  }
  for (Hosted& hosted : hosted_) hosted.context.blocked = false;
  return true;
}

Activity Runner::next_activity() const {
  const OperatorContext& first = hosted_.front().context;
  if (first.waiting) return Activity::busy;
  return first.blocked && in_tick() ? Activity::blocked : Activity::idle;
}

OperatorFailure Runner::failure(const std::string& what) const {
  OperatorFailure failure{.operator_name = {}, .origin = {}, .what = what};
  failure.transient = is_handling_unavailable();
  if (running_ != nullptr) {
    failure.operator_name = running_->name();
    if (running_->current != nullptr) failure.origin = running_->current->origin;
  }
  return failure;
}

Tick::Arena& Runner::arena() {
  if (!part().arena) part().arena = std::make_unique<Tick::Arena>();
  return *part().arena;
}

}  // namespace millrace::detail
