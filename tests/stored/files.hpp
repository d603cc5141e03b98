#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace rig {

inline std::string contents(const std::filesystem::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream{file}.rdbuf();
  return bytes.str();
}

/// Each file under the folder, with its bytes.
inline std::map<std::filesystem::path, std::string> files_in(const std::filesystem::path& folder) {
  std::map<std::filesystem::path, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
    if (entry.is_regular_file()) files[entry] = contents(entry);
  }
  return files;
}

}  // namespace rig
