#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>

/// Creates a directory, and removes it with its contents.
struct TemporaryDirectory {
  explicit TemporaryDirectory(const std::string& name)
      : path(std::filesystem::temp_directory_path() / ("millrace-" + name + "-" + std::to_string(getpid()))) {
    std::filesystem::create_directories(path);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path); }

  std::string path;
};
