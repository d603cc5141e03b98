#include "millrace/state/row_format.hpp"

#include <endian.h>
#include <fmt/core.h>

#include <cstring>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

constexpr std::uint8_t row_version = 1;
constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
// A zero byte in a key is followed by 0xff, so the end of a key sorts before any longer key.
constexpr std::string_view escaped_zero{"\0\xff", 2};
constexpr std::string_view end_of_key{"\0\1", 2};

void put_big_endian(char* out, std::uint64_t number) {
  number = htobe64(number);
  std::memcpy(out, &number, sizeof(number));
}

}  // namespace

RowValue decode_row(std::string_view stored) {
  ByteReader reader{stored};
  const auto version = reader.big_endian<std::uint8_t>();
  if (version != row_version) check_format_version("a store's row", version, row_version);
  const bool present = reader.big_endian<std::uint8_t>() != 0;
  const auto timestamp = reader.big_endian<Timestamp>();
  return {present ? NullableBytes{reader.rest()} : std::nullopt, timestamp};
}

void append_ordered(std::string& out, std::int64_t number) {
  char bytes[sizeof(number)];
  put_big_endian(bytes, static_cast<std::uint64_t>(number) ^ sign_bit);
  out.append(bytes, sizeof(bytes));
}

std::int64_t read_ordered(std::string_view bytes) {
  return static_cast<std::int64_t>(ByteReader{bytes}.big_endian<std::uint64_t>() ^ sign_bit);
}

std::string after_prefix(std::string_view prefix) {
  std::string after{prefix.substr(0, prefix.find_last_not_of('\xff') + 1)};
  if (!after.empty()) after.back() = static_cast<char>(after.back() + 1);
  return after;
}

void timeline_prefix(std::string& out, std::string_view tag, std::string_view key) {
  out.assign(tag);
  for (std::size_t zero = 0; (zero = key.find('\0')) != std::string_view::npos; key.remove_prefix(zero + 1))
    out.append(key.substr(0, zero)).append(escaped_zero);
  out.append(key).append(end_of_key);
}

void timeline_row_key(std::string& out, std::string_view tag, std::string_view key, Timestamp time,
                      std::int64_t sub) {
  timeline_prefix(out, tag, key);
  append_ordered(out, time);
  append_ordered(out, sub);
}

bool is_timeline_row_key(std::string_view row_key) {
  return row_key.size() > end_of_key.size() + position_size &&
         row_key.substr(0, row_key.size() - position_size).ends_with(end_of_key);
}

TimelineRowKey::TimelineRowKey(std::string_view row_key) {
  if (!is_timeline_row_key(row_key))
    throw FormatError("a store of rows by time holds a row that has no time");
  prefix = row_key.substr(0, row_key.size() - position_size);
  time = read_ordered(row_key.substr(prefix.size()));
  sub = read_ordered(row_key.substr(prefix.size() + sizeof(time)));
}

void TimelineRowKey::unescape(std::string& key) const {
  key.clear();
  for (std::size_t i = 1; i < prefix.size() - end_of_key.size(); i += prefix[i] == escaped_zero[0] ? 2 : 1) {
    key.push_back(prefix[i]);
  }
}

void throw_row_too_large(std::string_view store, std::size_t size, std::size_t limit) {
  throw Error(fmt::format("a row of store '{}' has {} bytes, and its changelog takes at most {} in a record",
                          store, size, limit));
}

void EpochWriter::put(std::string_view key, const RowValue& value) {
  const std::size_t value_size = row_header_size + size_of(value.bytes);
  if (key.size() + value_size > row_limit_)
    throw_row_too_large(store_name_, key.size() + value_size, row_limit_);
  if (scratch_.size() < value_size) scratch_.resize(value_size);
  scratch_[0] = row_version;
  scratch_[1] = value.bytes ? 1 : 0;
  put_big_endian(&scratch_[2], static_cast<std::uint64_t>(value.timestamp));
  if (value.bytes) value.bytes->copy(scratch_.data() + row_header_size, value.bytes->size());
  out_.append({.key = key, .value = std::string_view{scratch_.data(), value_size}, .timestamp = timestamp_});
}

}  // namespace millrace::detail
