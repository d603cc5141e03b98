#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "millrace/app/command/commands.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/app/command/starter.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::command {
namespace {

namespace fs = std::filesystem;

/// The name goes into CMake, C++, a shell and the names of topics, so it must be plain in all of them.
void check_name(const std::string& name) {
  constexpr std::size_t longest = 64;
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_';
  };
  if (name.empty() || name.size() > longest || !absl::ascii_isalpha(name[0]) ||
      !std::ranges::all_of(name, is_plain)) {
    throw SetupError{fmt::format(
        "'{}' can't name a project: start with a letter, and use at most {} letters, digits, - and _", name,
        longest)};
  }
  // CMake's own targets, and the libraries that are linked by name.
  constexpr std::array taken{"all",  "clean",    "depend", "help",   "install", "preinstall",
                             "test", "mimalloc", "ssl",    "crypto", "sasl2",   "curl",
                             "zstd", "lz4",      "z",      "dl",     "m",       "pthread"};
  if (std::ranges::count(taken, name) > 0)
    throw SetupError{fmt::format("'{0}' has another meaning in the project's build: try '{0}-app'", name)};
}

void write_file(const fs::path& path, const std::string& text) {
  std::ofstream file{path};
  if (!(file << text).flush())
    throw Error{fmt::format("can't write '{}': {}", path.string(), std::strerror(errno))};
}

std::string for_shell(const std::string& word) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || std::strchr("/._-", letter) != nullptr;
  };
  return std::ranges::all_of(word, is_plain) ? word
                                             : "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

/// Tells CMake where the Millrace that this command belongs to is installed.
std::string prefix_option() {
  const fs::path prefix = fs::canonical("/proc/self/exe").parent_path().parent_path();
  if (exists(prefix / "CMakeCache.txt")) {
    remark("This command is not installed. The project needs a Millrace that is: see docs/installing.md.");
    return "";
  }
  return prefix == "/usr" || prefix == "/usr/local" ? "" : " -DCMAKE_PREFIX_PATH=" + for_shell(prefix);
}

void make_project(const fs::path& folder) {
  const std::string name = (absolute(folder) / "").lexically_normal().parent_path().filename();
  check_name(name);
  if (exists(folder) && !(is_directory(folder) && is_empty(folder)))
    throw SetupError{fmt::format("'{}' exists, and is left as it is", folder.string())};
  create_directories(folder);
  for (const auto& [file, text] : starter_files())
    write_file(folder / file, absl::StrReplaceAll(std::string{text}, {{"@NAME@", name}}));
  print(fmt::format(R"(Made {0}. To build, test and run it:

  cd {1}
  cmake -S . -B build{2}
  cmake --build build -j
  ctest --test-dir build
  echo 'to be or not to be' | build/{0} --input lines=- --output word-counts --until-idle
)",
                    name, inert(for_shell(folder)), inert(prefix_option())));
}

}  // namespace

void add_new_command(Command& root) {
  Command& command = root.subcommand("new", "Start a project: a topology, its test and a CMake build");
  auto& folder = command.keep<std::string>();
  command.argument("NAME", folder, "The new folder, which names the program and the application");
  command.run([&] { make_project(folder); });
}

}  // namespace millrace::command
