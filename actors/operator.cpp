#include "millrace/actors/operator.hpp"

#include <algorithm>

#include "millrace/actors/record_guard.hpp"
#include "millrace/actors/runner.hpp"

namespace millrace::detail {

const std::string& OperatorContext::name() const { return wiring_.name; }

std::int32_t OperatorContext::partition() const { return runner_.wiring_.task->partition; }

bool OperatorContext::may_coalesce() const { return wiring_.may_coalesce; }

bool OperatorContext::keeps_null_keys() const { return wiring_.keeps_null_keys; }

WatermarkGroup OperatorContext::get_watermark_group() const { return wiring_.watermark_group; }

WatermarkGroup OperatorContext::get_lookup_group() const { return wiring_.lookup_group; }

void OperatorContext::hold_watermark(Timestamp oldest) const {
  if (wiring_.hold_index) runner_.tick_->watermark_holds[*wiring_.hold_index] = oldest;
}

bool OperatorContext::is_connected(std::size_t outlet) const { return !wiring_.edges_of(outlet).empty(); }

Store& OperatorContext::store() const { return store(wiring_.stores.at(0)); }

Store& OperatorContext::store(const std::string& name) const {
  if (!std::ranges::contains(wiring_.stores, name)) {
    throw SetupError("the store '" + name + "' was not given to '" + wiring_.name + "' in the topology");
  }
  return *runner_.stores_.at(name).store;
}

std::shared_ptr<void>& OperatorContext::shared_view(const std::string& store) const {
  return runner_.stores_.at(store).view;
}

std::shared_ptr<const GlobalRows> OperatorContext::global_table(const std::string& name) const {
  return runner_.wiring_.task->global_tables.at(name);
}

Outbox& OperatorContext::outbox() const { return runner_.outbox_; }

std::string OperatorContext::repartition_topic() const { return wiring_.repartition_topic; }

const KeyPlacement& OperatorContext::placement() const { return wiring_.placement; }

TopicUse OperatorContext::topic_use(const std::string& topic) const {
  return {runner_.wiring_.task->registry, topic};
}

const Tick& OperatorContext::tick() const { return *runner_.tick_; }

Timestamp OperatorContext::get_future_limit() const { return tick().future_limit; }

RecordInfo OperatorContext::info_of(const Stamp& stamp) const {
  const Origin& origin = stamp.trace->origin;
  RecordInfo info{.partition = partition(),
                  .offset = origin.offset,
                  .timestamp = stamp.timestamp,
                  .header_bytes = stamp.trace->headers};
  if (origin.input >= 0)
    info.topic = runner_.wiring_.task->input_topics.at(static_cast<std::size_t>(origin.input));
  return info;
}

Trace* OperatorContext::trace_for(const Provenance& provenance) const {
  Tick::Arena& arena = runner_.arena();
  Trace& trace = arena.traces.emplace_back(*current);
  if (trace.origin != provenance.origin) trace.original = {};
  trace.origin = provenance.origin;
  trace.headers =
      provenance.headers.empty() ? std::string_view{} : arena.headers.emplace_front(provenance.headers);
  return &trace;
}

Trace OperatorContext::trace_to_store(const Trace& trace) const {
  Trace stored = trace;
  if (trace.origin.input >= 0)
    stored.origin.input = runner_.task().input_hashes[static_cast<std::size_t>(trace.origin.input)];
  return stored;
}

Trace* OperatorContext::trace_of_stored(const StoredProvenance& provenance) const {
  const std::vector<std::int32_t>& topics = runner_.task().input_hashes;
  Origin origin = provenance.origin;
  const auto topic = std::ranges::find(topics, origin.input);
  origin.input = topic == topics.end() ? -1 : static_cast<std::int32_t>(topic - topics.begin());
  Trace* trace = trace_for({origin, provenance.headers});
  if (guard_ != nullptr) trace->original = runner_.arena().keep_original(provenance.original);
  return trace;
}

const Trace* OperatorContext::blameless() const {
  if (current->original.empty()) return current;
  Trace& trace = runner_.arena().traces.emplace_back(*current);
  trace.original = {};
  return &trace;
}

void OperatorContext::drop(DropReason reason, std::uint64_t count) {
  std::uint64_t& total = drops_[static_cast<std::size_t>(reason)];
  total += count;
  if (can_undo()) guard_->journal().note([&total, count] { total -= count; });
}

bool OperatorContext::can_undo() const { return guard_ != nullptr && guard_->journal().recording(); }

void OperatorContext::forgo_undo(std::string_view why) const {
  if (guard_ != nullptr) guard_->journal().forgo(why);
}

void OperatorContext::begin_attempt() const { guard_->journal().begin(); }

void OperatorContext::check_attempt() const { guard_->check(); }

void OperatorContext::end_attempt() const { guard_->journal().end(); }

bool OperatorContext::fail_attempt(const std::exception* error) {
  if (guard_ == nullptr) throw;
  guard_->reject(*this, error);
  end_attempt();
  return false;
}

void OperatorContext::wake_at(Timestamp wall_time) const {
  runner_.part().wake_at = std::min(runner_.part().wake_at, wall_time);
}

void OperatorContext::wake_when_caught_up(Timestamp steady_time) const {
  runner_.part().caught_up_wanted = std::min(runner_.part().caught_up_wanted, steady_time);
}

void OperatorContext::lower_stream_alarm(Timestamp stream_time) {
  if (stream_time >= stream_alarm) return;
  stream_alarm = stream_time;
  runner_.interrupt();
}

OperatorContext& OperatorContext::running() const { return *runner_.running_; }

const Waker& OperatorContext::waker() const { return runner_.waker_; }

Scheduler& OperatorContext::scheduler() const { return *runner_.scheduler_; }

void OperatorContext::record_call_latency(std::chrono::microseconds latency) const {
  runner_.meter().record_call_latency(latency);
}

void OperatorContext::request_tick() const { runner_.wiring_.task->request_tick(); }

void OperatorContext::request_commit() const { runner_.part().wants_commit = true; }

Operator::~Operator() = default;

}  // namespace millrace::detail
