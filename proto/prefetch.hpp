#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace millrace::detail {

/// The most keys in one prefetch.
inline constexpr std::size_t prefetch_keys = 16;

/// A key's slot, row and value are each found through the one before, so they arrive over this many
/// prefetches.
inline constexpr std::size_t prefetch_stages = 3;

/// Prefetches the start of an object or of some bytes, which may be short or null.
inline void prefetch_start(const void* address) {
  // As numbers, since a pointer may not be moved past its object, or from null.
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  __builtin_prefetch(address);
  __builtin_prefetch(reinterpret_cast<const void*>(start + 64));
  __builtin_prefetch(reinterpret_cast<const void*>(start + 127));
  // NOLINTEND(performance-no-int-to-ptr)
}

/// Prefetches the elements of a string or a vector.
template <class T>
void prefetch_contents(const std::optional<T>& value) {
  if constexpr (requires {
                  { value->data() } -> std::convertible_to<const void*>;
                }) {
    if (value) prefetch_start(value->data());
  }
}

/// For a walk over items that point to scattered memory: the item to prefetch for, when at `index`. What is
/// reached through other prefetched memory has fewer `stages` to go.
template <class Items>
const auto& item_ahead(const Items& items, std::size_t index, std::size_t stages = 1) {
  constexpr std::size_t distance = 8;
  return items[std::min(index + (stages * distance), items.size() - 1)];
}

}  // namespace millrace::detail
