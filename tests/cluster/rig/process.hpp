#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rig {

/// A child process, which is killed when this is destroyed or the parent dies. Its output is appended to the
/// files STEM.out and STEM.err, and its input is STEM.in if that exists.
class Process {
 public:
  Process(std::vector<std::string> command, std::filesystem::path stem);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  /// Returns once all its threads stand still.
  void freeze() const;
  /// The exit code, or 128 plus the signal that ended it. Empty while it runs.
  std::optional<int> exit_code();
  /// Throws if it still runs after half a minute.
  int wait();

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] std::string output() const;
  [[nodiscard]] std::string errors() const;

 private:
  std::filesystem::path stem_;
  pid_t id_ = 0;
  std::optional<int> exit_code_;
};

}  // namespace rig
