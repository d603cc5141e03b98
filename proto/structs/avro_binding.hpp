#pragma once

#include "millrace/proto/structs/avro_schema.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::detail {

/// How the bytes of one Avro type map to a C++ type, worked out once. It points into the schemas.
struct AvroBinding {
  const AvroNode* node = nullptr;
  /// Null for bytes that have no place in the struct.
  const Type* type = nullptr;
  /// Set for the parts of a record.
  const Field* field = nullptr;
  /// The bytes to write for a field that the struct lacks, or to read for one that the writer lacked.
  const std::string* preset = nullptr;
  /// A record's fields, a union's branches, or the element of an array, a map or an optional.
  std::vector<AvroBinding> parts{};
  /// For each of the schema's symbols, its index in the enum's; -1 if it has none.
  std::vector<std::ptrdiff_t> symbols{};
  /// Why this branch of a union does not fit.
  std::string misfit{};
};

/// `own` is the reader's schema, for its defaults and aliases. These throw FormatError, naming the field, if
/// the two do not fit.
AvroBinding bind_for_reading(const AvroNode& written, const Type& type, const AvroNode& own);
AvroBinding bind_for_writing(const AvroNode& schema, const Type& type);

}  // namespace millrace::detail
