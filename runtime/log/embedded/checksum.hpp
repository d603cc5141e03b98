#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace millrace::detail {

/// Returns the CRC32C of a row's columns, encoded as docs/formats/embedded-log.md specifies.
std::int64_t compute_checksum(std::initializer_list<std::int64_t> integers,
                              std::initializer_list<std::string_view> strings);

/// Throws FormatError. `location` names the topic and, where they apply, the partition and offset.
[[noreturn]] void throw_corruption(std::string_view location, std::string_view reason,
                                   std::string_view alternative = "delete the topic");

}  // namespace millrace::detail
