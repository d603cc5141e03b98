#pragma once

#include <string_view>
#include <vector>

namespace millrace::command {

struct StarterFile {
  std::string_view name;
  /// @NAME@ stands for the project's name.
  std::string_view text;
};

/// The files of starter/. CMake writes this function.
std::vector<StarterFile> starter_files();

}  // namespace millrace::command
