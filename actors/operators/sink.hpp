#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "millrace/actors/operator.hpp"
#include "millrace/actors/operators/encoder.hpp"
#include "millrace/actors/partitioner.hpp"
#include "millrace/actors/record_info.hpp"
#include "millrace/actors/user_function.hpp"

namespace millrace::detail {

/// The part of a sink that does not depend on its types: it appends serialised records to the selected topic.
class SinkBase : public Operator {
 protected:
  SinkBase(OperatorContext& context, const AnySerde& key_serde, const AnySerde& value_serde);
  ~SinkBase() override;

  /// Makes `name` the topic of the following calls. Throws if there is no such topic.
  void select_topic(const std::string& name);

  [[nodiscard]] Encoder& get_encoder() const { return *encoder_; }
  [[nodiscard]] std::int32_t get_partition_count() const;

  /// Appends the record to the partition that Java's producer would choose.
  void append(const RecordView& record);
  /// Appends the record to all of `partitions`, or throws and appends it to none.
  void append(const RecordView& record, const std::vector<std::int32_t>& partitions);

 private:
  struct Target;
  struct Targets;

  std::unique_ptr<Targets> targets_;
  Target* target_ = nullptr;
  Encoder* encoder_ = nullptr;
  std::size_t window_bytes_;
  std::int32_t task_partition_;
};

/// The user's functions of a sink. `TopicChooser` is `std::nullptr_t` if the topic is fixed.
template <class K, class V, class TopicChooser>
struct SinkFunctions {
  Partitioner<K, V> partitioner;
  TopicChooser choose_topic;
};

template <class F, class K, class V>
concept TakesRecordInfo = std::invocable<F&, const K&, const V&, const RecordInfo&>;

template <class K, class V, class TopicChooser>
class Sink final : public SinkBase {
 public:
  /// `topic` is ignored if there is a topic chooser.
  Sink(OperatorContext& context, const AnySerde& key_serde, const AnySerde& value_serde,
       [[maybe_unused]] const std::string& topic, const SinkFunctions<K, V, TopicChooser>& functions)
      : SinkBase(context, key_serde, value_serde), functions_(functions) {
    if constexpr (has_fixed_topic) select_topic(topic);
  }

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each<K, V>(batch, begin, end, [this](const Item<K, V>& item) { write(item); });
  }

 private:
  static constexpr bool has_fixed_topic = std::is_null_pointer_v<TopicChooser>;

  void write(const Item<K, V>& item) {
    if constexpr (TakesRecordInfo<TopicChooser, K, V>) {
      const RecordInfo info = context_.info_of(item.stamp);
      select_topic(std::string{call(functions_.choose_topic, item.key, item.value, info)});
    } else if constexpr (!has_fixed_topic) {
      select_topic(std::string{call(functions_.choose_topic, item.key, item.value)});
    }
    const RecordView record = get_encoder().encode(item);
    if (!functions_.partitioner) return append(record);
    append(record, functions_.partitioner(item.key, item.value, get_partition_count()));
  }

  SinkFunctions<K, V, TopicChooser> functions_;
};

}  // namespace millrace::detail
