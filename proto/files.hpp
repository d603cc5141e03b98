#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace millrace::detail {

/// Such as "can't open 'FILE': Permission denied", with the cause that `errno` names.
std::string file_failure(std::string_view action, const std::filesystem::path& file);

/// Owns a file descriptor, or none if its number is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  /// Takes what a system call returned. Throws SetupError, saying that it can't `action` the file, if that
  /// failed.
  Descriptor(int number, std::string_view action, const std::filesystem::path& file);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// Makes the missing folders of the path for their owner alone, so that they outlast a loss of power. Those
/// that exist stay as they are. Throws std::system_error.
void make_private_folders(const std::filesystem::path& path);

/// Removes the group's and others' permissions from the file or directory `path`, if it exists. It opens no
/// descriptor, so the process keeps its POSIX locks. Throws SetupError if it can't.
void restrict_to_owner(const std::filesystem::path& path);

/// Creates the SQLite database file `path` if it is missing, and restricts it and its side files to their
/// owner. SQLite gives the side files that it creates later the mode of `path`. Throws SetupError.
void make_private_sqlite_file(const std::filesystem::path& path);

}  // namespace millrace::detail
