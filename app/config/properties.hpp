#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::detail {

/// In rising order.
enum class Precedence : std::uint8_t { file, environment, flag };

/// One name and value, from a file, a variable or a flag.
struct Property {
  std::string name;
  std::string value;
  /// For messages: the file and line, the variable or the flag.
  std::string place;
  Precedence precedence = Precedence::file;

  /// Throws SetupError. `problem` must not repeat the value, which may be a secret.
  [[noreturn]] void refuse(const std::string& problem) const;
};

/// Throws SetupError if the file can't be read, or is over 1 MiB.
std::string read_small_file(const std::string& path);

/// As `read_small_file`, without a byte order mark, and with every line end as "\n".
std::string read_text_file(const std::string& path);

/// Reads a Java properties file in UTF-8. Of two lines with one name, the later counts. Throws SetupError.
std::vector<Property> read_properties(const std::string& path);

/// The `MILLRACE_` variables: MILLRACE_STATE_DIR is `state.dir`.
std::vector<Property> environment_properties();

std::string flag_of(std::string_view name);
std::string variable_of(std::string_view name);

}  // namespace millrace::detail
