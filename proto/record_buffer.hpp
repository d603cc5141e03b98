#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/record.hpp"

namespace millrace {

/// A serialised record whose bytes belong to someone else.
struct RecordView {
  NullableBytes key{};
  NullableBytes value{};
  Timestamp timestamp = no_time;
  /// As `append_header` writes them, one after another. Empty if there are none.
  std::string_view headers{};

  [[nodiscard]] std::size_t payload_size() const {
    return (key ? key->size() : 0) + (value ? value->size() : 0) + headers.size();
  }
};

void append_header(std::string& out, std::string_view name, NullableBytes value);
std::string encode_headers(const Headers& headers);
Headers decode_headers(std::string_view bytes);

/// Serialised records, back to back in one allocation. Whoever stores these bytes adds the format version.
class RecordBuffer {
 public:
  void append(const RecordView& record);

  [[nodiscard]] std::string_view bytes() const { return {data_.data(), size_}; }
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }

  void reserve(std::size_t bytes) { data_.reserve(bytes); }

  /// Keeps the allocation.
  void clear() {
    size_ = count_ = 0;
    last_timestamp_ = 0;
  }

  RecordBuffer() = default;
  RecordBuffer(const RecordBuffer&) = default;
  RecordBuffer& operator=(const RecordBuffer&) = default;
  /// Moving leaves the source empty and usable.
  RecordBuffer(RecordBuffer&& other) noexcept { *this = std::move(other); }
  RecordBuffer& operator=(RecordBuffer&& other) noexcept;
  ~RecordBuffer() = default;

 private:
  std::string data_;  // longer than size_, so that a record is written after one check of the room
  std::size_t size_ = 0;
  std::size_t count_ = 0;
  Timestamp last_timestamp_ = 0;
};

/// Reads the records in `RecordBuffer::bytes()`. The views point into those bytes.
class RecordCursor {
 public:
  explicit RecordCursor(std::string_view bytes) : reader_(bytes) {}

  /// False at the end. Throws FormatError for damaged bytes.
  bool next(RecordView& record) {
    if (reader_.rest().empty()) return false;
    record.key = reader_.nullable();
    record.value = reader_.nullable();
    const std::uint64_t zigzag = reader_.varint();
    last_timestamp_ += (zigzag >> 1) ^ (0 - (zigzag & 1));
    record.timestamp = static_cast<Timestamp>(last_timestamp_);
    record.headers = reader_.take(reader_.varint());
    return true;
  }

 private:
  ByteReader reader_;
  std::uint64_t last_timestamp_ = 0;
};

}  // namespace millrace
