#include "millrace/actors/processor/processor_core.hpp"

#include <algorithm>

namespace millrace::detail {
namespace {

constexpr SpaceTag punctuators_tag = 1;
constexpr SpaceTag stream_timers_tag = 2;
constexpr SpaceTag wall_timers_tag = 4;

std::size_t index_of(TimeKind kind) { return static_cast<std::size_t>(kind); }

}  // namespace

ProcessorCore::ProcessorCore(OperatorContext& context, ProcessorSetup setup)
    : Operator(context), setup_(std::move(setup)) {
  for (const auto& store : setup_.stores) {
    std::shared_ptr<void>& view = context.shared_view(store->name);
    if (!view) view = store->open(context, context.store(store->name));
    views_.push_back(static_cast<StoreView*>(view.get()));
  }
  if (setup_.own_store.empty()) return;
  Store& own = context.store(setup_.own_store);
  punctuators_.keep_in(own, punctuators_tag);
  if (!setup_.has_on_timer) return;
  timers_[index_of(TimeKind::stream)].emplace(own, stream_timers_tag);
  timers_[index_of(TimeKind::wall)].emplace(own, wall_timers_tag);
}

ProcessorCore::~ProcessorCore() = default;

void ProcessorCore::start() {
  in_init_ = true;
  call_init();
  in_init_ = false;
  initialised_ = true;
  punctuators_.forget_unclaimed();
  context_.stream_alarm = next_due(TimeKind::stream);
}

void ProcessorCore::end_tick() {
  fire(TimeKind::wall, time_in_hand(context_, TimeKind::wall));
  // What the wall clock's callbacks made due would otherwise wait for the next tick.
  fire(TimeKind::stream, time_in_hand(context_, TimeKind::stream));
  punctuators_.save();
  context_.wake_at(next_due(TimeKind::wall));
  for (StoreView* view : views_) view->end_tick();
}

void ProcessorCore::close() {
  take_in_hand(no_time, std::nullopt);
  firing_ = nullptr;  // it is left dangling if on_timer throws
  if (initialised_) call_close();
}

void ProcessorCore::fire(TimeKind kind, Timestamp now) {
  std::optional<KeyTimers>& timers = timers_[index_of(kind)];
  while (now != no_time) {
    const std::shared_ptr<Punctuator> punctuator = punctuators_.first(kind);
    const bool punctuates = punctuator && punctuator->due <= now;
    const Timestamp up_to = punctuates ? shifted(punctuator->due, -1) : std::min(now, end_of_time - 1);
    if (const std::optional<FiredTimer> timer = timers ? timers->pop(up_to) : std::nullopt) {
      take_in_hand(std::max<Timestamp>(timer->due, 0), timer->key);
      firing_ = &*timer;
      firing_kind_ = kind;
      call_on_timer(*timer, kind);
      firing_ = nullptr;
    } else if (punctuates) {
      take_in_hand(now, std::nullopt);
      punctuator->skip_past(now);
      punctuator->call(now);
    } else {
      break;
    }
  }
  if (kind == TimeKind::stream) context_.stream_alarm = next_due(kind);
}

Timestamp ProcessorCore::next_due(TimeKind kind) const {
  const std::shared_ptr<Punctuator> punctuator = punctuators_.first(kind);
  const std::optional<KeyTimers>& timers = timers_[index_of(kind)];
  return std::min(punctuator ? punctuator->due : end_of_time, timers ? timers->next_due() : end_of_time);
}

void ProcessorCore::expect(TimeKind kind, Timestamp due) {
  if (kind == TimeKind::stream) context_.lower_stream_alarm(due);
}

KeyTimers& ProcessorCore::timers_of_key(TimeKind kind) {
  if (!setup_.has_on_timer) throw Error("a processor that uses timers needs on_timer(timer, context)");
  if (!has_key_)
    throw Error("a timer belongs to the key of the record or timer in hand, and there is no such key");
  return *timers_[index_of(kind)];
}

}  // namespace millrace::detail
