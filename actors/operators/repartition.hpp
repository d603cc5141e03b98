#pragma once

#include <memory>

#include "millrace/actors/operator.hpp"
#include "millrace/actors/operators/encoder.hpp"

namespace millrace::detail {

class Packer;

/// The part of a repartition sink that does not depend on its types.
class RepartitionSinkBase : public Operator {
 public:
  RepartitionSinkBase(OperatorContext& context, const AnySerde& key_serde, const AnySerde& value_serde);
  ~RepartitionSinkBase() override;

  void flush() final;
  [[nodiscard]] std::size_t held_bytes() const final;

 protected:
  void append(const RecordView& record, const Trace& trace);

  Encoder encoder_;

 private:
  std::size_t window_bytes_;
  WatermarkGroup watermark_group_;
  std::unique_ptr<Packer> packer_;
};

template <class K, class V>
class RepartitionSink final : public RepartitionSinkBase {
 public:
  using RepartitionSinkBase::RepartitionSinkBase;

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each<K, V>(batch, begin, end, [this](const Item<K, V>& item) {
      append(encoder_.encode(item), *item.stamp.trace);
    });
  }
};

}  // namespace millrace::detail
