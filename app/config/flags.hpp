#pragma once

#include <string>
#include <vector>

#include "millrace/app/repair/take_over_options.hpp"
#include "millrace/app/settings.hpp"

namespace millrace::detail {

struct TextInput {
  std::string topic;
  /// "-" is standard input.
  std::string file;
};

/// What a command line asks for.
struct Flags {
  Settings settings;
  bool describe = false;
  bool reset = false;
  TakeOverOptions take_over{};
  std::string make_certificates{};
  std::vector<TextInput> inputs{};
  std::vector<std::string> outputs{};
  std::string key_separator{};
  bool until_idle = false;
  bool list_bindings = false;
  int ready_descriptor = 0;
  /// The help was printed, so the program should end.
  bool helped = false;
};

/// Reads the flags, the environment and the `--config` file. Throws SetupError.
Flags parse_flags(const std::string& topology_name, int argc, const char* const* argv, Settings defaults);

}  // namespace millrace::detail
