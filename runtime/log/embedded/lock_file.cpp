#include "millrace/runtime/log/embedded/lock_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <tuple>

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

LockFile::LockFile(std::filesystem::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "open", path_) {
  restrict_to_owner(path_);
}

void LockFile::lock() {
  // A blocking flock has no timeout, and the holder may be frozen.
  constexpr std::chrono::seconds patience{30};
  constexpr std::chrono::microseconds pause{200};
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!try_lock()) {
    if (errno != EWOULDBLOCK) throw LogError{file_failure("lock", path_)};
    if (std::chrono::steady_clock::now() > deadline) {
      throw LogError{fmt::format("another process has held '{}' for {} s", path_.string(), patience.count())};
    }
    std::this_thread::sleep_for(pause);
  }
}

bool LockFile::try_lock() { return flock(file_.get(), LOCK_EX | LOCK_NB) == 0; }

void LockFile::unlock() { flock(file_.get(), LOCK_UN); }

void LockFile::announce_change() {
  if (pwrite(file_.get(), "\n", 1, 0) < 0) throw LogError{file_failure("write", path_)};
}

ChangeWatcher::ChangeWatcher(const LockFile& file, std::function<void()> changed)
    : events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK), "use inotify to watch", file.path()),
      stop_(eventfd(0, EFD_CLOEXEC), "watch", file.path()) {
  if (inotify_add_watch(events_.get(), file.path().c_str(), IN_MODIFY | IN_CLOSE_WRITE) < 0) {
    throw SetupError{file_failure("use inotify to watch", file.path())};
  }
  thread_ = std::thread{[this, changed = std::move(changed)] { watch(changed); }};
}

ChangeWatcher::~ChangeWatcher() {
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

void ChangeWatcher::watch(const std::function<void()>& changed) const {
  std::array<pollfd, 2> sources{{{stop_.get(), POLLIN, 0}, {events_.get(), POLLIN, 0}}};
  std::array<char, 4096> events{};
  while (true) {
    if (poll(sources.data(), sources.size(), -1) < 0) continue;
    if (sources[0].revents != 0) return;
    if (read(events_.get(), events.data(), events.size()) > 0) changed();
  }
}

}  // namespace millrace::detail
