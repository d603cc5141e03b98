#pragma once

#include <string>
#include <string_view>

#include "millrace/proto/structs/avro_schema.hpp"

// Both append to `out`, and throw FormatError.
namespace millrace::command {

void avro_to_json(const detail::AvroNode& type, std::string_view bytes, std::string& out);
void json_to_avro(const detail::AvroNode& type, std::string_view text, std::string& out);

}  // namespace millrace::command
