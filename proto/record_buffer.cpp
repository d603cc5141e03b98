#include "millrace/proto/record_buffer.hpp"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

constexpr std::size_t longest_varint = 10;

char* put_varint(char* out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

char* put_nullable(char* out, NullableBytes bytes) {
  if (!bytes) return put_varint(out, 0);
  return std::copy(bytes->begin(), bytes->end(), put_varint(out, bytes->size() + 1));
}

}  // namespace

void append_header(std::string& out, std::string_view name, NullableBytes value) {
  append_varint(out, name.size());
  out.append(name);
  append_nullable(out, value);
}

std::string encode_headers(const Headers& headers) {
  std::string bytes;
  for (const Header& header : headers) append_header(bytes, header.name, header.value);
  return bytes;
}

Headers decode_headers(std::string_view bytes) {
  Headers headers;
  for (ByteReader reader{bytes}; !reader.rest().empty();) {
    Header& header = headers.emplace_back();
    header.name = reader.take(reader.varint());
    header.value = reader.nullable();
  }
  return headers;
}

void RecordBuffer::append(const RecordView& record) {
  const std::size_t needed = size_ + record.payload_size() + (4 * longest_varint);
  // The string's capacity doubles by itself; only a little of it is filled ahead, while it is in cache.
  if (needed > data_.size()) data_.resize(needed + std::min<std::size_t>(size_, 4096));

  const auto delta =
      static_cast<std::uint64_t>(record.timestamp) - static_cast<std::uint64_t>(last_timestamp_);
  char* out = put_nullable(put_nullable(data_.data() + size_, record.key), record.value);
  out = put_varint(out, (delta << 1) ^ (0 - (delta >> 63)));
  out = std::copy(record.headers.begin(), record.headers.end(), put_varint(out, record.headers.size()));
  size_ = static_cast<std::size_t>(out - data_.data());
  last_timestamp_ = record.timestamp;
  ++count_;
}

RecordBuffer& RecordBuffer::operator=(RecordBuffer&& other) noexcept {
  data_ = std::exchange(other.data_, {});
  size_ = std::exchange(other.size_, 0);
  count_ = std::exchange(other.count_, 0);
  last_timestamp_ = std::exchange(other.last_timestamp_, 0);
  return *this;
}

}  // namespace millrace
