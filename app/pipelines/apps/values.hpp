#pragma once

#include <deque>

#include "millrace/app/pipelines/apps/database.hpp"

namespace simdjson::dom {
class element;
}

// SQLite's values as JSON, for records, and as bytes, for the source's cursor.
namespace millrace::pipelines {

/// A BLOB, or text that is not UTF-8, is {"base64": "..."}. An infinity is "Infinity" or "-Infinity".
void append_json(std::string& out, const Value& value);

/// The reverse. True and false are 1 and 0, and other arrays and objects are their JSON text. It may point
/// into the element or `kept`. Throws FormatError.
Value value_of(const simdjson::dom::element& json, std::deque<std::string>& kept);

/// Appends bytes that no other value, or run of values, has.
void append_exact(std::string& out, const Value& value);

/// It points into the bytes. Throws FormatError.
Value read_exact(std::string_view bytes);

}  // namespace millrace::pipelines
