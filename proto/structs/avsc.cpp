#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "millrace/proto/avro.hpp"

namespace millrace {

Avsc Avsc::from_file(const std::string& path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::ostringstream content;
  content << std::ifstream{path}.rdbuf();
  std::string text = std::move(content).str();
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.empty()) throw SetupError{fmt::format("the Avro schema '{}' can't be read, or is empty", path)};
  return {std::move(text)};
}

}  // namespace millrace
