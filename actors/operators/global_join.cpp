#include "millrace/actors/operators/global_join.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include "millrace/actors/actor.hpp"
#include "millrace/state/global_versions.hpp"

namespace millrace::detail {

void throw_unreadable_row(const GlobalRows& table, std::string_view key) {
  if (is_handling_unavailable()) throw;
  const std::string cause = current_exception_text();
  const std::optional<GlobalVersion> version = find_global_version(*table.shard, key);
  const std::string position =
      version ? fmt::format(", partition {}, offset {},", version->partition, version->offset) : "";
  throw EnvironmentError(
      fmt::format("the row with the key '{}' in the global table's topic '{}'{} can't be read: {}",
                  absl::CHexEscape(std::string{key}), table.topic, position, cause));
}

}  // namespace millrace::detail
