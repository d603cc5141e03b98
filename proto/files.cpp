#include "millrace/proto/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <system_error>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

std::string file_failure(std::string_view action, const std::filesystem::path& file) {
  const std::string cause = std::generic_category().message(errno);
  return fmt::format("can't {} '{}': {}", action, file.string(), cause);
}

Descriptor::Descriptor(int number, std::string_view action, const std::filesystem::path& file)
    : number_(number) {
  if (number < 0) throw SetupError{file_failure(action, file)};
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void make_private_folders(const std::filesystem::path& path) {
  std::filesystem::path folder;
  for (const std::filesystem::path& name : std::filesystem::absolute(path)) {
    const std::filesystem::path parent = std::exchange(folder, folder / name);
    if (std::filesystem::exists(folder)) continue;
    if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
      throw std::system_error(errno, std::generic_category());
    // Some file systems can't sync a folder, and then there is no more to be done.
    fsync(Descriptor{open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)}.get());
  }
}

void restrict_to_owner(const std::filesystem::path& path) {
  constexpr mode_t shared_bits = S_IRWXG | S_IRWXO;
  struct stat status{};
  // If stat fails, so does the caller's open, which reports the cause. A device is never changed.
  if (stat(path.c_str(), &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) return;
  if ((status.st_mode & shared_bits) == 0) return;
  // Another process may have deleted a side file since the stat.
  if (chmod(path.c_str(), status.st_mode & ALLPERMS & ~shared_bits) == 0 || errno == ENOENT) return;
  throw SetupError{file_failure("remove other users' permissions from", path) +
                   "; run as its owner, on a file system that supports chmod"};
}

void make_private_sqlite_file(const std::filesystem::path& path) {
  // Closing any descriptor of the file releases this process's SQLite locks on it. O_EXCL excludes existing
  // connections, and the mutex concurrent ones. If creation fails, SQLite fails too and reports the cause.
  static std::mutex creation_mutex;
  const std::scoped_lock lock{creation_mutex};
  const Descriptor created{open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
  for (const char* suffix : {"", "-wal", "-shm", "-journal"}) restrict_to_owner(path.string() + suffix);
}

}  // namespace millrace::detail
