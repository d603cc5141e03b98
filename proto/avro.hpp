#pragma once

#include <string>

#include "millrace/proto/json.hpp"

namespace millrace {

/// The text of an Avro schema. Empty means the one that follows from the struct.
struct Avsc {
  std::string text{};

  /// Throws SetupError if the file can't be read, or is empty.
  static Avsc from_file(const std::string& path);
};

/// A described struct in Avro's binary encoding, with no frame, so its writer must use the same schema.
template <Described T>
class AvroSerde : public detail::StructSerde<T> {
 public:
  AvroSerde() : AvroSerde(Avsc{}) {}

  /// Throws SetupError, naming the field, if the struct does not fit the schema.
  explicit AvroSerde(const Avsc& schema)
      : AvroSerde::StructSerde(detail::avro_codec(detail::type_of<T>(), schema.text)) {}
};

/// The Avro schema that follows from a struct.
template <Described T>
std::string avro_schema() {
  return detail::avro_schema_of(detail::type_of<T>());
}

}  // namespace millrace
