#include "millrace/proto/bytes.hpp"

#include <fmt/core.h>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/newer_format.hpp"

namespace millrace {
namespace {

std::uint32_t little_endian(std::string_view bytes) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    word |= std::uint32_t{static_cast<std::uint8_t>(bytes[i])} << (8 * i);
  }
  return word;
}

// MurmurHash2, with the seed that Kafka's Java producer uses.
std::uint32_t murmur2(std::string_view bytes) {
  constexpr std::uint32_t multiplier = 0x5bd1e995;
  std::uint32_t hash = 0x9747b28cU ^ static_cast<std::uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const std::uint32_t word = little_endian({bytes.data(), 4}) * multiplier;
    hash = (hash * multiplier) ^ ((word ^ (word >> 24)) * multiplier);
  }
  if (!bytes.empty()) hash = (hash ^ little_endian(bytes)) * multiplier;
  hash = (hash ^ (hash >> 13)) * multiplier;
  return hash ^ (hash >> 15);
}

}  // namespace

void ByteReader::throw_malformed() { throw FormatError("the bytes are cut short or malformed"); }

void check_format_version(std::string_view what, std::uint64_t found, std::uint64_t newest) {
  if (found == 0) throw FormatError(fmt::format("{} has format version 0: Millrace did not write it", what));
  if (found <= newest) return;
  throw detail::NewerFormat(fmt::format(
      "{} has format version {}, but this Millrace reads up to version {}: a newer Millrace or another "
      "program wrote it",
      what, found, newest));
}

std::int32_t partition_for(std::string_view key, std::int32_t partitions) {
  return static_cast<std::int32_t>((murmur2(key) & 0x7fffffffU) % static_cast<std::uint32_t>(partitions));
}

}  // namespace millrace
