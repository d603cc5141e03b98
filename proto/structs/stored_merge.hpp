#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/proto/structs/type.hpp"

// Operations on the stored form of values whose structs have fields that this program does not know.
namespace millrace::detail {

/// Set in a field's tag if its value is a varint. Any other value starts with its size.
inline constexpr std::uint32_t varint_mark = 1U << 30;

/// Returns `bytes` as this program would write them, without the unknown fields.
std::string strip_unknown_fields(const Type& type, std::string_view bytes);

/// Whether values that changed can be paired by their order.
enum class ValueOrder : std::uint8_t { fixed, arbitrary };

/// Returns `new_values`, each with the unknown fields of the one in `old_values` that it succeeds. Throws
/// Unavailable if an old value with unknown fields has changed, and its successor can't be identified.
std::vector<std::string> merge_unknown_fields(const Type& type, std::span<const std::string> old_values,
                                              std::vector<std::string> new_values, ValueOrder order);

/// `operation` completes the sentence "which would be lost by ...".
[[noreturn]] void throw_unknown_fields(const Type& type, std::string_view operation);

}  // namespace millrace::detail
