#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millrace/proto/any_serde.hpp"
#include "millrace/runtime/dsl/link.hpp"

namespace millrace::detail {

/// Which of the typed query interfaces a store answers.
enum class StoreKind : std::uint8_t { key_value, window, session, versioned, internal };

struct StoreSpec {
  std::string name;
  StoreKind kind = StoreKind::internal;
  /// All that gives its bytes their meaning, in words: the operator, serdes and window sizes. A redeploy may
  /// not change it.
  std::string format{};
  bool in_memory = false;
  /// Both are empty if the store is internal.
  AnySerde key_serde{};
  AnySerde value_serde{};
  /// What code without types knows of those serdes, to show rows as text.
  std::string key_format{};
  std::string value_format{};
  RecordForms forms{};
  /// A window store's window size.
  std::int64_t window_size = 0;
  /// The tables that it keeps a copy of. The copy is whole only if the store has seen all their updates.
  std::vector<Link> copies{};
};

}  // namespace millrace::detail
