#include "millrace/runtime/task/feed.hpp"

#include <algorithm>

#include <ranges>
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {
namespace {

// With the objects around them, about what a core's cache holds.
constexpr std::size_t tick_bytes = 128 << 10;
constexpr std::size_t typical_letter_headers = 256;

}  // namespace

Feed::Feed(const Environment& environment, const TaskId& task, const std::vector<InputStart>& starts,
           const std::optional<RecordPosition>& suspect, Runner& sources, const std::function<void()>& wake)
    : environment_(environment), partition_(task.partition), sources_(sources) {
  const Layout& layout = *environment.layout;
  const std::size_t stage = layout.stage_of(task);
  keeps_originals_ = !layout.plan->dead_letters.topic.empty();
  inputs_.reserve(starts.size());
  for (const InputStart& start : starts) {
    open_input(start, layout.plan->stages[stage], wake);
    if (suspect && suspect->partition == inputs_.back().records.partition())
      suspect_ = {suspect->offset, suspect->index, static_cast<std::int32_t>(inputs_.size() - 1)};
  }
  connect_progress(starts, stage);
}

void Feed::open_input(const InputStart& start, const Stage& stage, const std::function<void()>& wake) {
  const auto& [input, position, committed] = start;
  const Layout& layout = *environment_.layout;
  const PlannedNode& node = layout.plan->nodes[input.source];
  const TopicPartition partition{input.topic, partition_};
  const bool packed = node.role == Role::repartition_source;
  std::optional<Senders> senders;
  if (packed && layout.plan->repartitions.at(node.repartition).carries_progress)
    senders.emplace(layout, layout.plan->repartitions.at(node.repartition), position);
  InputProgress progress{
      {input.topic, partition_, partition_, node.is_table_source() ? EndStep::table : EndStep::stream},
      position,
      std::move(senders)};

  const auto source =
      static_cast<std::size_t>(std::ranges::find(stage.sources(), input.source) - stage.sources().begin());
  Input& added = inputs_.emplace_back(
      Input{{partition, static_cast<std::int32_t>(inputs_.size()), position,
             environment_.log->resume_reader(partition, to_log_position(position.log()), wake), packed,
             std::move(progress)},
            source,
            static_cast<SourceOperator&>(sources_.operator_at(source)).make_decoder()});
  if (committed) added.saved = added.records.position();
  highest_time_ = std::max(highest_time_, position.stream_time());
  if (position.has_processor_time()) stream_time_ = std::max(stream_time_, position.processor_time());
}

void Feed::connect_progress(const std::vector<InputStart>& starts, std::size_t stage) {
  const Layout& layout = *environment_.layout;
  const Plan& plan = *layout.plan;
  const auto select_inputs = [&](const std::set<NodeId>& sources) {
    std::vector<const TaskInput*> selected;
    for (const auto& [start, input] : std::views::zip(starts, inputs_)) {
      if (sources.contains(start.input.source)) selected.push_back(&input.records);
    }
    return selected;
  };

  std::vector<WatermarkSource> watermark_sources;
  for (const auto& [start, input] : std::views::zip(starts, inputs_)) {
    watermark_sources.push_back({start.input.source, &input.records.get_progress()});
    for (const TaskInput* table : select_inputs(plan.nodes[start.input.source].awaited_tables))
      input.awaited_tables.push_back(&table->get_progress());
  }
  watermarks_.emplace(plan.stages[stage], watermark_sources);
  stream_time_group_ = plan.stages[stage].stream_time_group;

  Ends watched;
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    const bool is_user_topic = plan.nodes[starts[index].input.source].role == Role::source;
    inputs_[index].records.get_progress().list_ends(
        watched, is_user_topic && (plan.stages[stage].watches_lag || watermarks_->is_compared(index)));
  }
  if (watched.size() > 1 || plan.stages[stage].watches_lag) ends_ = std::move(watched);

  for (const auto& [name, repartition] : plan.repartitions) {
    const PlannedNode& sink = plan.nodes[repartition.sink];
    if (!repartition.carries_progress || sink.stage != stage) continue;
    outgoing_.push_back({sink.watermark_group,
                         {layout.topics.at(layout.repartition_topic(name)), partition_,
                          select_inputs(repartition.upstream_sources)}});
  }
}

Feed::State Feed::poll() {
  for (Input& input : inputs_) input.records.wake();
  return state_ = ends_ && !has_ends_ ? State::needs_ends : choose();
}

// A table is complete for the head if its watermark is later, or if it has delivered all that was written
// upstream before the head was. The second rule keeps a table with older timestamps from stalling the stream.
const InputProgress* Feed::find_awaited_table(const Input& input) {
  for (const InputProgress* table : input.awaited_tables) {
    if (table->get_watermark() > *input.time) continue;
    const EndsRound* completed = table->get_completed_round();
    if (completed == nullptr ||
        input.records.origin().offset >= input.records.get_progress().get_stable_end(*completed))
      return table;
  }
  return nullptr;
}

Feed::State Feed::choose() {
  oldest_ = nullptr;
  State state = State::exhausted;
  for (Input& input : inputs_) {
    const State own = input.time ? State::ready : load(input);
    state = std::max(state, own);
  }
  for (Input& input : inputs_) {
    if (!input.time || (oldest_ != nullptr && *input.time >= *oldest_->time)) continue;
    if (input.awaited_tables.empty() || find_awaited_table(input) == nullptr) oldest_ = &input;
  }
  return state == State::exhausted && oldest_ != nullptr ? State::ready : state;
}

Feed::State Feed::load(Input& input) {
  OperatorContext& context = sources_.enter(input.source);
  for (;; input.records.pop()) {
    context.current = nullptr;
    switch (input.records.advance()) {
      case TaskInput::State::exhausted: return State::exhausted;
      case TaskInput::State::waiting: return State::waiting;
      case TaskInput::State::beyond_end: return State::needs_ends;
      case TaskInput::State::ready: break;
    }
    in_hand_.origin = input.records.origin();
    if (in_hand_.origin == suspect_) return State::at_suspect;
    if (keeps_originals_) {
      if (rejected_bytes_ >= tick_bytes) return State::needs_tick;
      input.original.clear();
      input.original.append(input.records.head());
      in_hand_.original = input.original.bytes();
    }
    context.current = &in_hand_;
    Timestamp time = no_time;
    if (!context.attempt([&] { time = input.decoder->load(input.records.head()); })) {
      rejected_bytes_ += in_hand_.original.size() + typical_letter_headers;
    } else if (time < 0) {
      context.drop(DropReason::negative_timestamp);
    } else {
      input.time = time;
      input.records.get_progress().on_next_record(time);
      if (time <= future_limit_) input.records.show_progress(time);
      return State::ready;
    }
  }
}

std::size_t Feed::fill(Tick& tick, std::size_t most_records) {
  std::size_t bytes = 0;
  if (state_ == State::ready) {
    tick.records.reserve(most_records);
    watermarks_->reserve(tick, most_records);
  }
  for (; state_ == State::ready && tick.records.size() < most_records && bytes < tick_bytes;
       state_ = choose()) {
    bytes += oldest_->records.head().payload_size();
    emit(*oldest_, tick);
  }
  return bytes;
}

void Feed::emit(Input& input, Tick& tick) {
  const Timestamp time = *std::exchange(input.time, std::nullopt);
  if (time <= tick.future_limit) {
    highest_time_ = std::max(highest_time_, time);
    input.records.get_progress().on_record(time);
    input.records.show_progress(time);
  }
  Trace& trace = tick.records.emplace_back(blank_trace_);
  trace.order = order_of(tick.records.size() - 1);
  trace.origin = input.records.origin();
  trace.watermarks =
      watermarks_->add_record(tick, static_cast<std::size_t>(trace.origin.input), time, highest_time_);
  trace.stream_time = advance_stream_time(trace);
  if (const std::string_view headers = input.records.head().headers; !headers.empty()) {
    trace.headers = sources_.arena().headers.emplace_front(headers);
  }
  if (keeps_originals_) trace.original = sources_.arena().keep_original(input.original.bytes());
  input.decoder->emit({time, &trace});
  input.records.pop();
}

void Feed::set_end_of(Tick& tick) {
  rejected_bytes_ = 0;
  tick.end.order = order_of(tick.records.size());
  tick.end.watermarks = watermarks_->close_tick(tick, highest_time_);
  tick.end.stream_time = advance_stream_time(tick.end);
  future_limit_ = tick.future_limit;
}

Timestamp Feed::advance_stream_time(const Trace& trace) {
  return stream_time_ =
             std::max(stream_time_, std::min(highest_time_, stream_time_group_.get_watermark(trace)));
}

void Feed::on_tick_done(const Tick& tick) {
  watermarks_->on_tick_done(tick);
  if (!tick.barrier) return;
  for (auto& [group, reporter] : outgoing_)
    reporter.append_messages(watermarks_->get_hold_time(group), tick.wall_time, tick.barrier->outputs);
}

std::vector<PartitionRange> Feed::watched() const { return ends_ ? ends_->ranges() : Ends{}.ranges(); }

void Feed::set_ends(const std::vector<Offset>& offsets, Timestamp requested_at) {
  ends_->set(offsets);
  const auto round = std::make_shared<const EndsRound>(*ends_, requested_at, highest_time_);
  for (Input& input : inputs_) input.records.set_round(round);
  has_ends_ = true;
}

Timestamp Feed::get_caught_up_at() const {
  Timestamp caught_up_at = end_of_time;
  for (const Input& input : inputs_) {
    const EndsRound* completed = input.records.get_progress().get_completed_round();
    caught_up_at = std::min(caught_up_at, completed != nullptr ? completed->requested_at : no_time);
  }
  return caught_up_at;
}

std::optional<TaskId> Feed::clock_holder() const {
  std::optional<TaskId> holder;
  Timestamp lowest = highest_time_;
  for (const Input& input : inputs_) {
    if (const InputProgress* table = input.time ? find_awaited_table(input) : nullptr)
      return table->get_senders()->slowest();
    const std::optional<Senders>& senders = input.records.get_progress().get_senders();
    if (!senders || senders->get_watermark() >= lowest) continue;
    lowest = senders->get_watermark();
    holder = senders->slowest();
  }
  return holder;
}

bool Feed::moved() const {
  return std::ranges::any_of(outgoing_,
                             [](const OutgoingRepartition& each) { return each.reporter.has_news(); }) ||
         std::ranges::any_of(inputs_,
                             [](const Input& input) { return input.saved != input.records.position(); });
}

Checkpoint Feed::checkpoint(Timestamp now) {
  Checkpoint checkpoint{std::exchange(letters_, {}), {}};
  for (OutgoingRepartition& each : outgoing_) each.reporter.on_barrier();

  RecordBuffer positions;
  for (Input& input : inputs_) {
    const Origin position = input.records.position();
    checkpoint.offsets.push_back({input.records.partition(), position.offset});
    if (std::exchange(input.saved, position) == position) continue;
    stored::Position saved = input.records.save();
    saved.set_stream_time(highest_time_);
    if (stream_time_group_.exists()) saved.set_processor_time(stream_time_);
    append_position(positions, input.records.partition(), std::move(saved), now);
  }
  if (!positions.empty())
    checkpoint.outputs.push_back({environment_.layout->positions_topic(), 0, std::move(positions)});
  return checkpoint;
}

}  // namespace millrace::detail
