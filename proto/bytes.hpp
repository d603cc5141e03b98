#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace millrace {

/// A view of bytes that may be Kafka's null.
using NullableBytes = std::optional<std::string_view>;

template <std::integral T>
void append_big_endian(std::string& out, T number) {
  std::array<char, sizeof(T)> bytes{};
  for (std::size_t i = 0; i < sizeof(T); ++i) {
    bytes[i] = static_cast<char>(static_cast<std::make_unsigned_t<T>>(number) >> (8 * (sizeof(T) - 1 - i)));
  }
  out.append(bytes.data(), bytes.size());
}

inline void append_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

/// A varint that is 0 for null and otherwise the size plus one, then the bytes.
inline void append_nullable(std::string& out, NullableBytes bytes) {
  append_varint(out, bytes ? bytes->size() + 1 : 0);
  if (bytes) out.append(*bytes);
}

/// Reads what the append functions write. Throws FormatError if the bytes end early.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw_malformed();
    const std::string_view taken{rest_.data(), size};
    rest_.remove_prefix(size);
    return taken;
  }

  template <std::integral T>
  T big_endian() {
    std::uint64_t number = 0;
    for (const char byte : take(sizeof(T))) number = number << 8 | static_cast<std::uint8_t>(byte);
    return static_cast<T>(number);
  }

  std::uint64_t varint() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    throw_malformed();
  }

  NullableBytes nullable() {
    const auto size = varint();
    return size == 0 ? std::nullopt : NullableBytes{take(size - 1)};
  }

 private:
  [[noreturn]] static void throw_malformed();

  std::string_view rest_;
};

/// Throws FormatError, naming `what`, unless `found` is a version that this build reads.
void check_format_version(std::string_view what, std::uint64_t found, std::uint64_t newest);

/// The partition that a Java producer chooses for these key bytes.
std::int32_t partition_for(std::string_view key, std::int32_t partitions);

}  // namespace millrace
