#include "millrace/proto/structs/json_document.hpp"

#include <fmt/core.h>

#include <new>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/structs/values.hpp"

namespace millrace::detail {

Json parse_json(simdjson::dom::parser& parser, std::string_view text) {
  // simdjson counts the document itself as a level.
  constexpr std::size_t levels = deepest_value + 1;
  if (text.size() > largest_document)
    throw FormatError{"it is over the 16 MiB that a JSON document may have"};
  if (text.empty()) throw FormatError{"it is empty"};
  Json json;
  auto error = parser.max_depth() == levels ? simdjson::SUCCESS : parser.allocate(text.size(), levels);
  if (error == simdjson::SUCCESS) error = parser.parse(text.data(), text.size()).get(json);
  if (error == simdjson::SUCCESS) return json;
  if (error == simdjson::MEMALLOC) throw std::bad_alloc{};
  if (error == simdjson::DEPTH_ERROR) throw_nested_too_deep();
  throw FormatError{fmt::format("it is not JSON: {}", simdjson::error_message(error))};
}

}  // namespace millrace::detail
