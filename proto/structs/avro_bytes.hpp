#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/avro_schema.hpp"
#include "millrace/proto/structs/values.hpp"

// The pieces of Avro's binary encoding.
namespace millrace::detail {

static_assert(std::endian::native == std::endian::little, "Avro's floats are copied as they are");

inline void append_avro_sized(std::string& out, std::string_view bytes) {
  append_zigzag(out, static_cast<std::int64_t>(bytes.size()));
  out.append(bytes);
}

template <class Real>
void append_avro_real(std::string& out, Real number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// Reads one datum. Nulls and empty records take no bytes, so a few bytes could ask for endless work: it
/// allows only so many steps for each byte. Every call throws FormatError.
class AvroInput {
 public:
  explicit AvroInput(std::string_view bytes)
      : in_(bytes), steps_left_(steps_per_byte * (bytes.size() + spare_bytes)) {}

  void expect_end() const {
    if (!in_.rest().empty()) throw FormatError{"bytes are left over, so it was written under another schema"};
  }

  bool boolean() { return in_.take(1)[0] != 0; }
  std::int64_t integer() { return read_zigzag(in_); }

  template <class Real>
  Real real() {
    Real number = 0;
    std::memcpy(&number, in_.take(sizeof number).data(), sizeof number);
    return number;
  }

  /// Of bytes, a string, a fixed, or a map's key.
  std::string_view bytes(const AvroNode& node) {
    return in_.take(node.kind == AvroNode::Kind::fixed ? node.fixed_size
                                                       : static_cast<std::uint64_t>(integer()));
  }

  /// Of a union's branch or an enum's symbol.
  std::size_t index(std::size_t count, const FieldPath& path) {
    const std::int64_t found = integer();
    if (static_cast<std::size_t>(found) >= count)
      path.fail("chooses a branch or a symbol that its schema lacks" +
                quote_error_value(std::to_string(found)));
    return static_cast<std::size_t>(found);
  }

  /// Calls `use(key, place)` for each item of an array or a map, which must read it.
  template <class Use>
  void each_item(const AvroNode& node, Use use) {
    for (std::int64_t place = 0; std::int64_t count = integer();) {
      // A negative count is followed by the block's size.
      if (count < 0) integer();
      for (const int step = count < 0 ? 1 : -1; count != 0; count += step) {
        spend(steps_per_byte / 2);
        use(node.kind == AvroNode::Kind::map ? bytes(node) : std::string_view{}, place++);
      }
    }
  }

  /// Whoever follows the schema alone, which may hold itself, calls it for each value. It takes the number of
  /// records, arrays and maps around the value, and returns that for the values inside.
  int enter(const AvroNode& node, int depth) {
    using enum AvroNode::Kind;
    spend(1);
    if (node.kind != record && node.kind != array && node.kind != map) return depth;
    if (depth == deepest_value) throw_nested_too_deep();
    return depth + 1;
  }

 private:
  static constexpr std::size_t steps_per_byte = 64;
  static constexpr std::size_t spare_bytes = 4096;

  void spend(std::size_t steps) {
    if (steps > steps_left_) throw FormatError{"it claims far more items than it has bytes"};
    steps_left_ -= steps;
  }

  ByteReader in_;
  std::size_t steps_left_;
};

}  // namespace millrace::detail
