#include "millrace/actors/operators/packer.hpp"

#include <algorithm>

#include "millrace/actors/tick.hpp"
#include "millrace/proto/pack.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t pack_bytes = 128 << 10;
// What a pack of one record adds to it.
constexpr std::size_t most_framing_bytes = 64;

}  // namespace

Packer::Packer(OperatorContext& context)
    : context_(context),
      topic_(context.outbox().topic(context.repartition_topic())),
      sender_(context.partition()),
      keeps_null_keys_(context.keeps_null_keys()),
      full_at_(std::min(pack_bytes, topic_.max_record_bytes() / 2)),
      packs_(static_cast<std::size_t>(topic_.partitions())),
      partitioner_(context) {}

void Packer::add(const RecordView& record, std::size_t window_bytes, Timestamp clock_cap) {
  if (!record.key && !keeps_null_keys_) return context_.drop(DropReason::null_key);
  const std::int32_t partition = record.key ? partitioner_.get_partition(*record.key, window_bytes)
                                            : topic_.partition_of(std::nullopt, 0, sender_);
  OpenPack& pack = packs_[static_cast<std::size_t>(partition)];

  // A large record travels alone, so that its neighbours can't make the message too large.
  if (pack.records.bytes().size() + record.payload_size() > full_at_) {
    topic_.check_size(record.payload_size() + most_framing_bytes);
    close(partition);
  }
  if (pack.leading == pack.records.count() && record.timestamp <= clock_cap) ++pack.leading;
  bytes_ -= pack.records.bytes().size();
  pack.records.append(record);
  bytes_ += pack.records.bytes().size();
  if (pack.records.bytes().size() >= full_at_) close(partition);
}

void Packer::flush() {
  for (std::int32_t partition = 0; partition < topic_.partitions(); ++partition) close(partition);
}

void Packer::close(std::int32_t partition) {
  OpenPack& pack = packs_[static_cast<std::size_t>(partition)];
  if (pack.records.empty()) return;
  Pack{.kind = Pack::Kind::records, .sender = sender_, .leading = pack.leading, .body = pack.records.bytes()}
      .write(scratch_);
  topic_.append(partition, {.value = scratch_, .timestamp = context_.tick().wall_time});
  bytes_ -= pack.records.bytes().size();
  pack.records.clear();
  pack.leading = 0;
}

}  // namespace millrace::detail
