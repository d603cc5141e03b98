#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "millrace/proto/record_buffer.hpp"

// The layout of rows in changelogs and shards. docs/formats/stores.md describes it.
namespace millrace::detail {

inline constexpr std::size_t row_header_size = 10;
/// The time and sub that end the key of a timeline's row.
inline constexpr std::size_t position_size = 16;

struct RowValue {
  NullableBytes bytes;
  Timestamp timestamp = no_time;
};

/// The view points into `stored`. Throws FormatError if that is damaged or in a newer format.
RowValue decode_row(std::string_view stored);

/// Eight bytes that sort as the numbers do.
void append_ordered(std::string& out, std::int64_t number);
std::int64_t read_ordered(std::string_view bytes);

/// The first key after all that begin with `prefix`. Empty if there is none.
std::string after_prefix(std::string_view prefix);

/// Sets `out` to what the keys of all the rows of one timeline begin with.
void timeline_prefix(std::string& out, std::string_view tag, std::string_view key);
void timeline_row_key(std::string& out, std::string_view tag, std::string_view key, Timestamp time,
                      std::int64_t sub);
bool is_timeline_row_key(std::string_view row_key);

struct TimelineRowKey {
  /// Throws FormatError for any other kind of key.
  explicit TimelineRowKey(std::string_view row_key);

  void unescape(std::string& key) const;

  std::string_view prefix;
  Timestamp time = 0;
  std::int64_t sub = 0;
};

[[noreturn]] void throw_row_too_large(std::string_view store, std::size_t size, std::size_t limit);

/// Collects the changelog records of one epoch.
class EpochWriter {
 public:
  EpochWriter(RecordBuffer& out, Timestamp timestamp, std::size_t row_limit, std::string_view store_name)
      : out_(out), timestamp_(timestamp), row_limit_(row_limit), store_name_(store_name) {}

  /// Throws Error if the row is over the limit.
  void put(std::string_view key, const RowValue& value);
  void remove(std::string_view key) { out_.append({.key = key, .timestamp = timestamp_}); }

  [[nodiscard]] std::size_t size() const { return out_.bytes().size(); }

 private:
  RecordBuffer& out_;
  Timestamp timestamp_;
  std::size_t row_limit_;
  std::string_view store_name_;
  std::string scratch_;
};

inline std::size_t size_of(NullableBytes bytes) { return bytes ? bytes->size() : 0; }

}  // namespace millrace::detail
