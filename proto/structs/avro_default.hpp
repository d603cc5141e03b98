#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "millrace/proto/structs/avro_schema.hpp"
#include "millrace/proto/structs/json_document.hpp"

namespace millrace::detail {

/// Puts the defaults of one schema into the binary encoding. A record's default takes in those of its fields,
/// and a union's is tried on each branch, so a short schema could ask for any amount of work.
class AvroDefaults {
 public:
  /// Empty if it is not of the type. Throws FormatError once all together have taken too much.
  std::optional<std::string> encoded(const AvroNode& node, Json json);

 private:
  bool append(const AvroNode& node, Json json, std::string& out);
  bool append_branch(const AvroNode& node, Json json, std::string& out);
  bool append_items(const AvroNode& node, Json json, std::string& out);
  bool append_fields(const AvroNode& node, Json json, std::string& out);
  void spend(std::size_t steps);

  std::size_t spent_ = 0;
};

}  // namespace millrace::detail
