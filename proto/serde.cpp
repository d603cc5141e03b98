#include "millrace/proto/serde.hpp"

#include <fmt/core.h>

#include <span>

namespace millrace {

void detail::throw_wrong_size(std::string_view kind, std::size_t expected, std::string_view bytes) {
  throw FormatError(fmt::format("a {}-bit {} takes {} bytes, but there are {}", expected * 8, kind, expected,
                                bytes.size()));
}

std::string detail::get_number_format(const char* kind, std::size_t size) {
  return fmt::format("{}{}", kind, size * 8);
}

void DefaultSerde<Bytes>::write(const Bytes& value, std::string& out) {
  out.append(reinterpret_cast<const char*>(value.data()), value.size());
}

Bytes DefaultSerde<Bytes>::read(std::string_view bytes) {
  const auto raw = std::as_bytes(std::span{bytes});
  return {raw.begin(), raw.end()};
}

}  // namespace millrace
