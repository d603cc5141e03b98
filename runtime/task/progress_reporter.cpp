#include "millrace/runtime/task/progress_reporter.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace millrace::detail {

ProgressReporter::ProgressReporter(const TopicInfo& topic, std::int32_t sender,
                                   std::vector<const TaskInput*> inputs)
    : topic_(topic.name), partition_count_(topic.partitions), sender_(sender), inputs_(std::move(inputs)) {}

bool ProgressReporter::has_news() const {
  return !upstream_watermark_at_barrier_ || get_upstream_watermark() > *upstream_watermark_at_barrier_;
}

Timestamp ProgressReporter::get_upstream_watermark() const {
  Timestamp watermark = end_of_time;
  for (const TaskInput* input : inputs_) {
    if (input->get_progress().get_senders())
      watermark = std::min(watermark, input->get_progress().get_watermark());
  }
  return watermark;
}

void ProgressReporter::on_barrier() {
  upstream_watermark_at_barrier_ = get_upstream_watermark();
  Progress& progress = pending_.emplace_back(Progress{.hold_time = *upstream_watermark_at_barrier_});
  Timestamp watermark = end_of_time;
  for (const TaskInput* input : inputs_) {
    const InputProgress& input_progress = input->get_progress();
    const std::optional<Senders>& senders = input_progress.get_senders();
    progress.offsets.push_back(input->position().offset);
    progress.source_offset_sums.push_back(senders ? senders->get_source_offset_sum() : 0);
    progress.stream_time = std::max(progress.stream_time, input_progress.get_leading_time());
    watermark = std::min(watermark, input_progress.get_watermark());
  }
  progress.stream_time = std::min(progress.stream_time, watermark);
}

void ProgressReporter::append_messages(Timestamp hold_time, Timestamp wall_time,
                                       std::vector<Output>& outputs) {
  Progress progress = std::move(pending_.front());
  pending_.pop_front();
  progress.hold_time = std::min(progress.hold_time, hold_time);
  progress.stream_time = std::min(progress.stream_time, hold_time);
  if (progress == last_sent_) return;

  RecordBuffer message;
  message.append({.value = encode_message(progress), .timestamp = wall_time});
  for (std::int32_t partition = 0; partition < partition_count_; ++partition)
    outputs.push_back({topic_, partition, message});
  last_sent_ = std::move(progress);
}

std::string ProgressReporter::encode_message(const Progress& progress) const {
  stored::SenderProgress body;
  body.set_stream_time(progress.stream_time);
  body.set_held(progress.hold_time != end_of_time);
  if (body.held()) body.set_hold_time(progress.hold_time);
  for (const auto& [input, offset, source_offset_sum] :
       std::views::zip(inputs_, progress.offsets, progress.source_offset_sums)) {
    const std::string& topic = input->partition().topic;
    (*body.mutable_read_up_to())[topic] = offset;
    if (input->get_progress().get_senders()) (*body.mutable_source_offset_sums())[topic] = source_offset_sum;
  }
  std::string message;
  Pack{.kind = Pack::Kind::progress, .sender = sender_, .body = body.SerializeAsString()}.write(message);
  return message;
}

}  // namespace millrace::detail
