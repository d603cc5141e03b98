#include "millrace/runtime/task/senders.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace millrace::detail {
namespace {

constexpr Offset unreported = -1;

using SavedColumns = google::protobuf::Map<std::string, stored::Senders::Offsets>;

// Senders may have been added since the column was saved.
void restore(std::vector<std::int64_t>& column, const google::protobuf::RepeatedField<std::int64_t>& saved) {
  std::copy_n(saved.begin(), std::min<std::ptrdiff_t>(std::ssize(column), saved.size()), column.begin());
}

std::vector<std::int64_t> restore_column(const SavedColumns& saved, const TopicInfo& topic,
                                         const std::string& name) {
  std::vector<std::int64_t> column(static_cast<std::size_t>(topic.partitions), unreported);
  if (const auto found = saved.find(name); found != saved.end()) restore(column, found->second.offsets());
  return column;
}

std::int64_t get_reported(const google::protobuf::Map<std::string, std::int64_t>& values,
                          const std::string& topic) {
  const auto found = values.find(topic);
  return found == values.end() ? unreported : found->second;
}

std::int64_t sum_offsets(std::span<const Offset> offsets) {
  return std::ranges::fold_left(offsets, std::int64_t{0}, shifted);
}

/// The topics whose records the senders of this repartition can write to it.
std::vector<StageInput> list_sender_inputs(const Layout& layout, const Repartition& repartition) {
  std::vector<StageInput> inputs = layout.inputs_of(layout.plan->nodes[repartition.sink].stage, 0);
  std::erase_if(
      inputs, [&](const StageInput& input) { return !repartition.upstream_sources.contains(input.source); });
  return inputs;
}

std::vector<std::string> list_source_topics(const Layout& layout, const StageInput& input) {
  const PlannedNode& source = layout.plan->nodes[input.source];
  if (source.role != Role::repartition_source) return {input.topic};
  std::vector<std::string> topics;
  for (const StageInput& upstream :
       list_sender_inputs(layout, layout.plan->repartitions.at(source.repartition)))
    topics.append_range(list_source_topics(layout, upstream));
  return topics;
}

}  // namespace

std::int64_t Senders::Input::sum_source_ends(const Ends& ends) const {
  std::int64_t sum = 0;
  for (const std::string& source : source_topics) sum += sum_offsets(ends.from(source, EndStep::written));
  return sum;
}

// No position is past its partition's end, so the sums are equal only if each position is at its end.
bool Senders::Input::has_reached(std::size_t sender, Offset end, std::int64_t end_sum) const {
  return read_up_to[sender] >= end && (source_offset_sums.empty() || source_offset_sums[sender] >= end_sum);
}

Senders::Senders(const Layout& layout, const Repartition& repartition, const stored::Position& position) {
  const std::size_t stage = layout.plan->nodes[repartition.sink].stage;
  const auto sender_count = static_cast<std::size_t>(layout.stages[stage].tasks);
  stage_ = layout.plan->stages[stage].name;
  times_.resize(sender_count, no_time);
  hold_times_.resize(sender_count, end_of_time);
  is_idle_.resize(sender_count, false);
  watermarks_.resize(sender_count);

  const stored::Senders& saved = position.senders();
  restore(times_, saved.stream_times());
  restore(hold_times_, saved.hold_times());
  for (const StageInput& read : list_sender_inputs(layout, repartition)) {
    const TopicInfo& topic = layout.topics.at(read.topic);
    Input& input = inputs_.emplace_back(Input{read.topic});
    input.read_up_to = restore_column(saved.read_up_to(), topic, read.topic);
    watched_topics_[read.topic] = topic.partitions;
    if (layout.plan->nodes[read.source].role != Role::repartition_source) continue;
    input.source_topics = list_source_topics(layout, read);
    for (const std::string& source : input.source_topics)
      watched_topics_[source] = layout.topics.at(source).partitions;
    input.source_offset_sums = restore_column(saved.source_offset_sums(), topic, read.topic);
  }
  update_all_watermarks();
}

// The written end counts, since records in or behind an open transaction are still to come.
void Senders::list_inputs(Ends& ends) const {
  for (const auto& [topic, partition_count] : watched_topics_)
    ends.cover({topic, 0, partition_count - 1, EndStep::written});
}

void Senders::judge(const Ends& ends) {
  is_idle_.assign(is_idle_.size(), true);
  for (Input& input : inputs_) {
    input.source_end_sum = input.sum_source_ends(ends);
    const std::span<const Offset> input_ends = ends.from(input.topic, EndStep::written);
    for (std::size_t sender = 0; sender < input.read_up_to.size(); ++sender) {
      if (!input.has_reached(sender, input_ends[sender], input.source_end_sum)) is_idle_[sender] = false;
    }
  }
  update_all_watermarks();
}

bool Senders::have_reached(const Ends& ends) const {
  for (const Input& input : inputs_) {
    const std::int64_t end_sum = input.sum_source_ends(ends);
    const std::span<const Offset> input_ends = ends.from(input.topic, EndStep::written);
    for (std::size_t sender = 0; sender < input.read_up_to.size(); ++sender) {
      if (!input.has_reached(sender, input_ends[sender], end_sum)) return false;
    }
  }
  return true;
}

void Senders::hear_progress(std::int32_t sender, std::string_view message, const Ends& ends) {
  const std::size_t index = index_of(sender);
  stored::SenderProgress progress;
  if (!progress.ParseFromArray(message.data(), static_cast<int>(message.size())))
    throw FormatError("a progress message in a repartition topic is damaged");
  times_[index] = std::max(times_[index], progress.stream_time());
  hold_times_[index] = progress.has_hold_time() ? progress.hold_time()
                       : progress.held()        ? progress.stream_time()
                                                : end_of_time;
  is_idle_[index] = true;
  for (Input& input : inputs_) {
    if (index >= input.read_up_to.size()) continue;
    input.read_up_to[index] = get_reported(progress.read_up_to(), input.topic);
    if (!input.source_offset_sums.empty())
      input.source_offset_sums[index] = get_reported(progress.source_offset_sums(), input.topic);
    if (!input.has_reached(index, ends.from(input.topic, EndStep::written, sender).front(),
                           input.source_end_sum))
      is_idle_[index] = false;
  }
  update_watermark(index);
}

Timestamp Senders::leading() const { return std::ranges::max(times_); }

std::int64_t Senders::get_source_offset_sum() const {
  std::int64_t sum = 0;
  for (const Input& input : inputs_) {
    const std::vector<std::int64_t>& sums = input.source_offset_sums;
    sum = shifted(sum, sums.empty() ? sum_offsets(input.read_up_to) : std::ranges::min(sums));
  }
  return sum;
}

void Senders::save(stored::Position& position) const {
  stored::Senders& saved = *position.mutable_senders();
  saved.mutable_stream_times()->Assign(times_.begin(), times_.end());
  if (std::ranges::min(hold_times_) != end_of_time)
    saved.mutable_hold_times()->Assign(hold_times_.begin(), hold_times_.end());
  const auto save_column = [](SavedColumns& columns, const std::string& topic, const auto& column) {
    if (!column.empty()) columns[topic].mutable_offsets()->Assign(column.begin(), column.end());
  };
  for (const Input& input : inputs_) {
    save_column(*saved.mutable_read_up_to(), input.topic, input.read_up_to);
    save_column(*saved.mutable_source_offset_sums(), input.topic, input.source_offset_sums);
  }
}

std::size_t Senders::index_of(std::int32_t sender) const {
  if (sender < 0 || sender >= std::ssize(times_)) {
    throw SetupError(
        fmt::format("a repartition topic holds a message from task {}/{}, which this node does not know: "
                    "restart it, so that it sees the new partitions",
                    stage_, sender));
  }
  return static_cast<std::size_t>(sender);
}

Timestamp Senders::compute_watermark(std::size_t sender) const {
  return is_idle_[sender] ? hold_times_[sender] : times_[sender];
}

void Senders::update_watermark(std::size_t sender) {
  const Timestamp lowest = watermarks_[slowest_];
  watermarks_[sender] = compute_watermark(sender);
  if (std::pair{watermarks_[sender], sender} <= std::pair{lowest, slowest_}) {
    slowest_ = sender;
  } else if (sender == slowest_) {
    // Senders that are level are often heard in turn, and the next is then found in one step.
    while (slowest_ < watermarks_.size() && watermarks_[slowest_] != lowest) ++slowest_;
    if (slowest_ == watermarks_.size()) find_slowest();
  }
}

void Senders::update_all_watermarks() {
  for (std::size_t sender = 0; sender < watermarks_.size(); ++sender)
    watermarks_[sender] = compute_watermark(sender);
  find_slowest();
}

void Senders::find_slowest() {
  slowest_ = static_cast<std::size_t>(std::ranges::min_element(watermarks_) - watermarks_.begin());
}

}  // namespace millrace::detail
