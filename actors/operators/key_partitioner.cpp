#include "millrace/actors/operators/key_partitioner.hpp"

namespace millrace::detail {

KeyPartitioner::KeyPartitioner(const OperatorContext& context)
    : partition_count_(context.placement().partition_count) {
  const KeyPlacement& placement = context.placement();
  if (!placement.key) return;
  TopicUse use = context.topic_use(placement.topic).for_key();
  use.imitator = placement.imitator;
  use.schema_id = placement.schema_id;
  to_topic_form_ = placement.key->converter(Form::stored, Form::topic, use);
  topic_window_bytes_ = placement.key->window_bytes;
}

std::string_view KeyPartitioner::convert_key(std::string_view stored_key) {
  // Only one side of a join may have windowed keys, so the key gets a dummy window of the topic's size.
  to_topic_form_(stored_key_.assign(stored_key).append(topic_window_bytes_, '\0'), topic_key_);
  return std::string_view{topic_key_}.substr(0, topic_key_.size() - topic_window_bytes_);
}

}  // namespace millrace::detail
