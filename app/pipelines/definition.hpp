#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Spring Cloud Data Flow's language for streams. Each `at` is an offset into the definition's text.
namespace millrace::pipelines {

struct StepOption {
  std::string name;
  std::string value;
  std::size_t at = 0;
};

struct Step {
  std::string app;
  /// The application's name, unless one is given.
  std::string label;
  std::vector<StepOption> options;
  std::size_t at = 0;
};

struct NamedTopic {
  std::string name;
  std::size_t at = 0;
};

struct Definition {
  std::string text;
  /// `:topic >`
  std::optional<NamedTopic> source{};
  /// Never empty: `:a > :b` has the step `bridge`.
  std::vector<Step> steps{};
  /// `> :topic`
  std::optional<NamedTopic> destination{};
  /// Its steps are joined by `||`, which pipes nothing.
  bool side_by_side = false;

  /// Throws SetupError with the problem, the line, and a caret under the place.
  [[noreturn]] void refuse(std::size_t at, std::string_view problem) const;

  /// Null if there is none.
  [[nodiscard]] const Step* find(std::string_view label) const;
  /// Throws SetupError, listing the steps, if there is none.
  [[nodiscard]] std::size_t index_of(std::string_view label) const;
};

/// Throws SetupError.
Definition parse_definition(std::string text);

/// Throws SetupError unless it can name a stream or an application.
void check_name(std::string_view what, std::string_view name);

}  // namespace millrace::pipelines
