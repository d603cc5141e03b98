#pragma once

#include <cstdint>
#include <string_view>

#include "millrace/proto/record_buffer.hpp"

namespace millrace {

/// Where the record in hand came from. Valid during the call that it is passed to.
struct RecordInfo {
  /// Empty, with offset -1, for output that no record caused.
  std::string_view topic{};
  std::int32_t partition = 0;
  Offset offset = -1;
  Timestamp timestamp = no_time;
  std::string_view header_bytes{};

  [[nodiscard]] Headers headers() const { return decode_headers(header_bytes); }
};

}  // namespace millrace
