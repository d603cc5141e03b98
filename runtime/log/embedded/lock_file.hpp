#pragma once

#include <filesystem>
#include <functional>
#include <thread>

#include "millrace/proto/files.hpp"

namespace millrace::detail {

/// Lets the processes that share a log write one at a time, and tell each other that they have.
/// It is a file of its own because closing any descriptor of a database drops SQLite's locks on it.
class LockFile {
 public:
  explicit LockFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Throws LogError if another process keeps the lock for too long.
  void lock();
  bool try_lock();
  void unlock();
  void announce_change();

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

/// Calls `changed` on its own thread after a change is announced, and after a process lets go of the lock
/// file, since it may have died between a commit and the announcement.
class ChangeWatcher {
 public:
  ChangeWatcher(const LockFile& file, std::function<void()> changed);
  ChangeWatcher(const ChangeWatcher&) = delete;
  ChangeWatcher& operator=(const ChangeWatcher&) = delete;
  ~ChangeWatcher();

 private:
  void watch(const std::function<void()>& changed) const;

  Descriptor events_;
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace millrace::detail
