#include "millrace/proto/pack.hpp"

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

constexpr std::uint8_t version = 1;

}  // namespace

void Pack::write(std::string& out) const {
  out.clear();
  append_big_endian(out, version);
  append_big_endian(out, static_cast<std::uint8_t>(kind));
  append_varint(out, static_cast<std::uint32_t>(sender));
  append_varint(out, leading);
  out.append(body);
}

Pack Pack::read(std::string_view bytes) {
  ByteReader reader{bytes};
  check_format_version("a message in a repartition topic", reader.big_endian<std::uint8_t>(), version);
  Pack pack;
  pack.kind = static_cast<Kind>(reader.big_endian<std::uint8_t>());
  if (pack.kind > Kind::progress) throw FormatError("a message in a repartition topic is of an unknown kind");
  pack.sender = static_cast<std::int32_t>(reader.varint());
  pack.leading = static_cast<std::uint32_t>(reader.varint());
  pack.body = reader.rest();
  return pack;
}

}  // namespace millrace::detail
