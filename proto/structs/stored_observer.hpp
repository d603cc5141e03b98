#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace millrace::detail {

struct Type;

/// Gets the record bytes of each top-level struct that the stored codec reads or writes. After a write it
/// returns the bytes to use instead.
using StoredObserver = std::function<std::string(const Type& type, std::string_view record)>;

/// The stored codec's link to the store that calls it, through any number of wrapping serdes.
struct StoredCodecState {
  /// Counts the fields that reads have skipped because the struct does not have them.
  std::uint64_t unknown_field_count = 0;
  const StoredObserver* observer = nullptr;
};

inline constinit thread_local StoredCodecState stored_codec_state;

}  // namespace millrace::detail
