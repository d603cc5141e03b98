#include "millrace/actors/operators/sink.hpp"

#include <map>

#include "millrace/actors/outbox.hpp"

namespace millrace::detail {

struct SinkBase::Target {
  Outbox::Topic& topic;
  Encoder encoder;
};

struct SinkBase::Targets {
  AnySerde key_serde;
  AnySerde value_serde;
  std::map<std::string, Target> by_name{};
};

SinkBase::SinkBase(OperatorContext& context, const AnySerde& key_serde, const AnySerde& value_serde)
    : Operator(context),
      targets_(std::make_unique<Targets>(key_serde, value_serde)),
      window_bytes_(key_serde.window_bytes()),
      task_partition_(context.partition()) {}

SinkBase::~SinkBase() = default;

void SinkBase::select_topic(const std::string& name) {
  auto found = targets_->by_name.find(name);
  if (found == targets_->by_name.end()) {
    Outbox::Topic& topic = context_.outbox().topic(name);
    const TopicUse use = context_.topic_use(name);
    Encoder encoder{targets_->key_serde.get_topic_serde(use.for_key()),
                    targets_->value_serde.get_topic_serde(use)};
    found = targets_->by_name.emplace(name, Target{topic, std::move(encoder)}).first;
  }
  target_ = &found->second;
  encoder_ = &target_->encoder;
}

std::int32_t SinkBase::get_partition_count() const { return target_->topic.partitions(); }

void SinkBase::append(const RecordView& record) {
  Outbox::Topic& topic = target_->topic;
  topic.append(topic.partition_of(record.key, window_bytes_, task_partition_), record);
}

void SinkBase::append(const RecordView& record, const std::vector<std::int32_t>& partitions) {
  if (partitions.empty()) throw Error("the partitioner chose no partition: use filter to leave records out");
  for (const std::int32_t partition : partitions) target_->topic.check(partition, record);
  for (const std::int32_t partition : partitions) target_->topic.append(partition, record);
}

}  // namespace millrace::detail
