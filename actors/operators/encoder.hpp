#pragma once

#include <cstddef>
#include <string>

#include "millrace/actors/batch.hpp"
#include "millrace/proto/any_serde.hpp"
#include "millrace/proto/record_buffer.hpp"

namespace millrace::detail {

/// Serialises the records of a sink.
class Encoder {
 public:
  Encoder(AnySerde key_serde, AnySerde value_serde)
      : key_serde_(std::move(key_serde)), value_serde_(std::move(value_serde)) {}

  /// K and V must be the serdes' value types. The view lasts until the next call, or until the item changes.
  template <class K, class V>
  RecordView encode(const Item<K, V>& item) {
    return {key_serde_.view_optional(item.key, key_scratch_),
            value_serde_.view_optional(item.value, value_scratch_), item.stamp.timestamp,
            item.stamp.trace->headers};
  }

 private:
  AnySerde key_serde_;
  AnySerde value_serde_;
  std::string key_scratch_;
  std::string value_scratch_;
};

}  // namespace millrace::detail
