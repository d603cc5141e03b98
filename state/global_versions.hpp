#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "millrace/state/backend.hpp"
#include "millrace/state/row_format.hpp"

// Which record each row of a global table came from. docs/formats/state-folder.md describes the rows.
namespace millrace::detail {

/// One partition's last record for a key. A null value is a tombstone.
struct GlobalVersion {
  std::int32_t partition = 0;
  Offset offset = 0;
  Timestamp timestamp = no_time;
  NullableBytes value{};
};

/// Turns records of one partition into one write of a global table's shard.
///
/// Within a partition the later record wins. If a key is in several partitions, the greatest timestamp wins,
/// and then the greatest partition, so the row does not depend on the order in which they are read.
class GlobalVersionWriter {
 public:
  GlobalVersionWriter(const Shard& shard, EpochWriter& out, bool has_several_partitions, Timestamp now)
      : shard_(shard), out_(out), has_several_partitions_(has_several_partitions), now_(now) {}

  void add_version(std::string_view key, const GlobalVersion& version);

  /// Forgets the keys that only a tombstone written before `time` stands for. Call it before `add_version`.
  void expire_tombstones(Timestamp time);

 private:
  const Shard& shard_;
  EpochWriter& out_;
  bool has_several_partitions_;
  Timestamp now_;
  std::string row_key_;
  std::string encoded_;
};

/// The version that `key`'s row came from, without its value. Empty if that was not recorded.
std::optional<GlobalVersion> find_global_version(const Shard& shard, std::string_view key);

}  // namespace millrace::detail
