#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "millrace/runtime/log/embedded/lock_file.hpp"

namespace millrace::pipelines {

using Words = std::vector<std::string>;

/// As exec takes them. They point into `words`.
std::vector<char*> pointers_to(const Words& words);

/// The file that this process runs.
std::string this_program();

/// A program that runs in a process group of its own, with no shell. The group is killed when the program
/// ends, when this is destroyed, and when the process that started it dies. No signal is sent once the
/// process has been reaped, so none can reach a later owner of its id.
class Child {
 public:
  /// The descriptor to which the program may write once it is ready.
  static constexpr int ready_descriptor = 3;

  /// Call it on the main thread. A program that can't be run says why, and exits with 127.
  Child(const Words& arguments, const Words& environment);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// For `poll`. Each is negative once it is closed.
  [[nodiscard]] std::array<int, 2> descriptors() const;

  // None of these waits.

  /// More of its standard output and standard error.
  std::string read_output();
  bool is_ready();
  void signal(int number) const;

  /// How it ended, such as "exited with 2", if it has.
  const std::optional<std::string>& ending();
  [[nodiscard]] bool succeeded() const { return succeeded_; }

 private:
  struct Pipe {
    Pipe();
    /// Closes the reading end at the end of the data.
    std::string take();

    std::optional<detail::Descriptor> reading;
    std::optional<detail::Descriptor> writing;
  };

  [[noreturn]] void become(char* const* arguments, char* const* environment) const;
  int reap() const;

  Pipe output_;
  Pipe ready_;
  /// When this process's end closes, the kernel kills the group.
  Pipe lifeline_;
  pid_t pid_ = 0;
  bool is_ready_ = false;
  bool succeeded_ = false;
  std::optional<std::string> ending_;
};

}  // namespace millrace::pipelines
