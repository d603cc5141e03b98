#include "millrace/state/global_versions.hpp"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "millrace/state/store.hpp"

namespace millrace::detail {
namespace {

constexpr SpaceTag global_versions_space = 2;

/// The winner comes first. Its value is stored as empty or null, since the key's row has the bytes.
using GlobalVersions = absl::InlinedVector<GlobalVersion, 2>;

GlobalVersions decode_global_versions(std::string_view row) {
  GlobalVersions versions;
  for (ByteReader reader{decode_row(row).bytes.value_or("")}; !reader.rest().empty();) {
    versions.push_back({reader.big_endian<std::int32_t>(), reader.big_endian<Offset>(),
                        reader.big_endian<Timestamp>(), reader.nullable()});
  }
  return versions;
}

}  // namespace

void GlobalVersionWriter::add_version(std::string_view key, const GlobalVersion& version) {
  const auto get_row_key = [&](SpaceTag space) -> std::string_view {
    return row_key_.assign(1, static_cast<char>(space)).append(key);
  };
  GlobalVersions versions;
  std::string versions_row;
  std::string value_row;
  if (has_several_partitions_ && shard_.get(get_row_key(global_versions_space), versions_row)) {
    versions = decode_global_versions(versions_row);
    GlobalVersion& previous = versions.front();
    if (previous.partition != version.partition && shard_.get(get_row_key(main_space), value_row))
      previous.value = decode_row(value_row).bytes;
    auto* const superseded = std::ranges::find(versions, version.partition, &GlobalVersion::partition);
    if (superseded != versions.end()) versions.erase(superseded);
  }
  versions.push_back(version);
  std::ranges::sort(versions, std::greater{},
                    [](const GlobalVersion& each) { return std::pair{each.timestamp, each.partition}; });

  GlobalVersion& winner = versions.front();
  if (winner.value) {
    out_.put(get_row_key(main_space), {std::exchange(*winner.value, ""), winner.timestamp});
  } else {
    out_.remove(get_row_key(main_space));
    if (!has_several_partitions_) return out_.remove(get_row_key(global_versions_space));
  }
  encoded_.clear();
  for (const GlobalVersion& each : versions) {
    append_big_endian(encoded_, each.partition);
    append_big_endian(encoded_, each.offset);
    append_big_endian(encoded_, each.timestamp);
    append_nullable(encoded_, each.value);
  }
  out_.put(get_row_key(global_versions_space), {encoded_, now_});
}

void GlobalVersionWriter::expire_tombstones(Timestamp time) {
  if (!has_several_partitions_) return;
  const std::string prefix(1, global_versions_space);
  for (const auto cursor = shard_.scan(prefix, after_prefix(prefix), false); cursor->valid();
       cursor->next()) {
    if (decode_row(cursor->value()).timestamp >= time) continue;
    const auto has_value = [](const GlobalVersion& version) { return version.value.has_value(); };
    if (std::ranges::none_of(decode_global_versions(cursor->value()), has_value)) out_.remove(cursor->key());
  }
}

std::optional<GlobalVersion> find_global_version(const Shard& shard, std::string_view key) {
  std::string row;
  if (!shard.get(std::string(1, global_versions_space).append(key), row)) return std::nullopt;
  GlobalVersion winner = decode_global_versions(row).front();
  winner.value.reset();
  return winner;
}

}  // namespace millrace::detail
