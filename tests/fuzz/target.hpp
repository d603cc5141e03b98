#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/proto/errors.hpp"

namespace millrace::fuzz {

/// A decoder or a parser, and what must hold for any bytes that it is given.
struct Target {
  std::string name;
  /// False if the input is refused, as documented. Any exception is a fault.
  bool (*run)(std::string_view input);
  /// Sound inputs, to begin from.
  std::vector<std::string> seeds;
  /// Inputs that once showed a fault.
  std::vector<std::string> kept{};
};

using Targets = std::vector<Target>;

Targets all_targets();

Targets record_targets();
Targets operator_targets();
Targets message_targets();
Targets struct_targets();
Targets schema_targets();
Targets setting_targets();
Targets text_targets();

/// Throws std::logic_error, which no target takes for a refusal.
void require(bool holds, const char* property);
void require_same(std::string_view one, std::string_view other, const char* property);
void require_json(std::string_view text);

/// False if the call throws this error.
template <class Refusal = FormatError, class Call>
bool accepts(Call call) {
  try {
    call();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

/// Between the parts of an input that has several.
inline constexpr char divider = '\x1f';

/// Removes and returns the first part.
std::string_view take_part(std::string_view& input);

/// Replaces the content of a file in memory, and returns its path.
std::string file_with(std::string_view content);

}  // namespace millrace::fuzz
