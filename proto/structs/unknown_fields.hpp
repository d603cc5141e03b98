#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/structs/stored_observer.hpp"

namespace millrace::detail {

/// Preserves the struct fields that a newer program stored in the cached rows of one store. A row is
/// identified by its address. Rows without unknown fields cost no memory.
class UnknownFields {
 public:
  UnknownFields();
  UnknownFields(const UnknownFields&) = delete;
  UnknownFields& operator=(const UnknownFields&) = delete;
  ~UnknownFields();

  /// Calls `deserialize()`, which reads the value of `row`, and calls it again if it skipped any fields.
  template <class Deserialize>
  void read_row(const void* row, const Deserialize& deserialize) {
    const std::uint64_t count_before = stored_codec_state.unknown_field_count;
    deserialize();
    if (stored_codec_state.unknown_field_count != count_before) [[unlikely]]
      capture_row(row, deserialize);
  }

  /// Returns the result of `serialize()`, which writes the value of `row`, with the row's unknown fields.
  /// Throws Unavailable if they can't be preserved.
  template <class Serialize>
  NullableBytes write_row(const void* row, const Serialize& serialize) {
    if (rows_) [[unlikely]]
      return merge_row(row, serialize);
    return serialize();
  }

  /// Call before `row` is destroyed.
  void forget_row(const void* row) {
    if (rows_) [[unlikely]]
      erase_row(row);
  }

  /// Throws Unavailable if `row` has unknown fields. Call before its value is copied or moved to another row.
  void check_transferable(const void* row) const {
    if (rows_) [[unlikely]]
      throw_if_captured(row);
  }

 private:
  struct Rows;

  void capture_row(const void* row, const std::function<void()>& deserialize);
  NullableBytes merge_row(const void* row, const std::function<NullableBytes()>& serialize);
  void erase_row(const void* row);
  void throw_if_captured(const void* row) const;

  /// Null while no row has unknown fields.
  std::unique_ptr<Rows> rows_;
};

}  // namespace millrace::detail
