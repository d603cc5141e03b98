#include "millrace/runtime/dsl/topic_pattern.hpp"

#include <fmt/core.h>

#include <regex>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

std::function<bool(const std::string& topic)> compile_topic_pattern(const std::string& pattern) {
  try {
    return [expression = std::regex{pattern}](const std::string& topic) {
      return std::regex_match(topic, expression);
    };
  } catch (const std::regex_error& error) {
    throw SetupError(
        fmt::format("the topic pattern '{}' is not a regular expression: {}", pattern, error.what()));
  }
}

}  // namespace millrace::detail
