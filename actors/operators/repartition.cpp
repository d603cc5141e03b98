#include "millrace/actors/operators/repartition.hpp"

#include "millrace/actors/operators/packer.hpp"

namespace millrace::detail {

RepartitionSinkBase::RepartitionSinkBase(OperatorContext& context, const AnySerde& key_serde,
                                         const AnySerde& value_serde)
    : Operator(context),
      encoder_(key_serde, value_serde),
      window_bytes_(key_serde.window_bytes()),
      watermark_group_(context.get_watermark_group()),
      packer_(std::make_unique<Packer>(context)) {}

RepartitionSinkBase::~RepartitionSinkBase() = default;

void RepartitionSinkBase::flush() { packer_->flush(); }

std::size_t RepartitionSinkBase::held_bytes() const { return packer_->bytes(); }

void RepartitionSinkBase::append(const RecordView& record, const Trace& trace) {
  packer_->add(record, window_bytes_, watermark_group_.get_watermark(trace));
}

}  // namespace millrace::detail
