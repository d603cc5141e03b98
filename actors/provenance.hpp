#pragma once

#include <cstdint>
#include <string>

#include "millrace/actors/trace.hpp"
#include "millrace/proto/bytes.hpp"

namespace millrace::detail {

/// A larger source record is not stored beside its row, which it might make too large.
inline constexpr std::size_t largest_stored_original = 64 << 10;

/// Writes that of a Trace, or a StoredProvenance.
template <class Source>
void append_provenance(std::string& out, const Source& source) {
  append_varint(out, static_cast<std::uint64_t>(source.origin.offset) + 1);
  append_varint(out, source.origin.index);
  append_varint(out, static_cast<std::uint32_t>(source.origin.input) + 1);
  append_varint(out, source.headers.size());
  out.append(source.headers);
  const std::size_t kept = source.original.size() <= largest_stored_original ? source.original.size() : 0;
  append_varint(out, kept);
  out.append(source.original, 0, kept);
}

inline StoredProvenance read_provenance(ByteReader& reader) {
  return {.origin = {.offset = static_cast<Offset>(reader.varint() - 1),
                     .index = static_cast<std::uint32_t>(reader.varint()),
                     .input = static_cast<std::int32_t>(reader.varint() - 1)},
          .headers = std::string{reader.take(reader.varint())},
          .original = std::string{reader.take(reader.varint())}};
}

}  // namespace millrace::detail
