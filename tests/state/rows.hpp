#pragma once

#include <array>
#include <utility>

#include "millrace/state/row_format.hpp"
#include "tests/state/rig.hpp"

namespace millrace::detail {

using Changes = std::vector<std::pair<std::string, std::optional<std::string>>>;

inline void write(Shard& shard, const Changes& changes, Offset end) {
  RecordBuffer buffer;
  EpochWriter out{buffer, 0, 1000, "test"};
  for (const auto& [key, value] : changes) value ? out.put(key, {*value}) : out.remove(key);
  shard.write(std::array{&std::as_const(buffer)}, end);
}

inline std::string read(const Shard& shard, std::string_view key) {
  std::string row;
  return shard.get(key, row) ? std::string{*decode_row(row).bytes} : "absent";
}

// Enough rows to become a file of their own.
inline Changes many(const std::string& value) {
  Changes changes;
  for (int i = 0; i < 9000; ++i)
    changes.emplace_back("a key that is longer than most " + std::to_string(i), value);
  return changes;
}

}  // namespace millrace::detail
