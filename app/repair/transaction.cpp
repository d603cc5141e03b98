#include "millrace/app/repair/transaction.hpp"

#include "millrace/proto/pack.hpp"
#include "millrace/proto/system_time.hpp"

namespace millrace::detail {

void Transaction::add_packed(const TopicPartition& partition, const RecordView& record) {
  pack_body_.clear();
  pack_body_.append(record);
  Pack{.body = pack_body_.bytes()}.write(pack_);
  to(partition).append({.value = pack_, .timestamp = system_time()});
}

void Transaction::commit_if_full(const RecordView& source) {
  constexpr std::size_t full_bytes = std::size_t{8} << 20;
  constexpr std::size_t cost_of_a_record = 64;
  bytes_ += source.payload_size() + cost_of_a_record;
  if (bytes_ >= full_bytes) commit();
}

void Transaction::commit() {
  std::vector<Append> appends;
  for (const auto& [partition, records] : buffers_) {
    if (!records.empty()) appends.push_back({partition, &records});
  }
  if (writer_ != nullptr && !appends.empty()) writer_->commit(appends);
  buffers_.clear();
  bytes_ = 0;
}

}  // namespace millrace::detail
