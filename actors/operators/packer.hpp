#pragma once

#include <string>
#include <vector>

#include "millrace/actors/operator.hpp"
#include "millrace/actors/operators/key_partitioner.hpp"
#include "millrace/actors/outbox.hpp"

namespace millrace::detail {

/// Gathers the records for each partition of a repartition topic into large messages.
class Packer {
 public:
  explicit Packer(OperatorContext& context);

  void add(const RecordView& record, std::size_t window_bytes, Timestamp clock_cap);
  void flush();
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct OpenPack {
    RecordBuffer records;
    std::uint32_t leading = 0;
  };

  void close(std::int32_t partition);

  OperatorContext& context_;
  Outbox::Topic& topic_;
  std::int32_t sender_;
  bool keeps_null_keys_;
  std::size_t full_at_;
  std::vector<OpenPack> packs_;
  std::size_t bytes_ = 0;
  std::string scratch_;
  KeyPartitioner partitioner_;
};

}  // namespace millrace::detail
