#include "millrace/state/store_folder.hpp"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t folder_version = 1;
constexpr const char* version_file = "state-format";
// Opening a database writes several small files, which a full disk would leave empty.
constexpr std::uintmax_t least_room = 1 << 20;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

}  // namespace

StoreFolder::StoreFolder(const std::string& path) : path_(path) {
  try {
    make_private_folders(path_);
    lock();
    check_version();
    fs::remove_all(incoming());
    restrict_to_owner(database());
    // A mount point may belong to root. The subdirectories, which hold all rows, are private in any case.
    if (struct stat status{}; fstat(lock_.get(), &status) == 0 && status.st_uid == geteuid())
      restrict_to_owner(path_);
  } catch (const std::system_error& error) {
    throw_unusable(error.code());
  }
}

// Unlike RocksDB's own lock, this one also tells two nodes in one process apart, and writes nothing.
void StoreFolder::lock() {
  lock_ = Descriptor{open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (lock_.get() < 0) throw_errno();
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) throw_errno();
  throw SetupError(
      fmt::format("the state folder {} is in use by another node: stop that one, or give each its own folder",
                  path_.string()));
}

void StoreFolder::check_version() {
  if (!fs::exists(path_ / version_file)) return;
  std::ifstream file{path_ / version_file};
  if (!file) throw_errno();
  std::string line;
  std::getline(file, line);
  std::uint64_t version = 0;
  has_version_ = absl::SimpleAtoi(line, &version) && version > 0;
  if (has_version_) check_format_version("the state folder " + path_.string(), version, folder_version);
}

bool StoreFolder::has_lost_its_version() const {
  std::error_code ignored;
  return !has_version_ && fs::exists(database(), ignored);
}

void StoreFolder::discard_database() const {
  std::error_code error;
  fs::remove_all(database(), error);
  if (error) throw_unusable(error);
}

// Nothing here is synced: a folder that loses any of it with the power is rebuilt.
bool StoreFolder::prepare() const {
  try {
    if (fs::space(path_).available < least_room) return false;
    if (!has_version_ && !(std::ofstream{path_ / version_file} << folder_version << '\n' << std::flush))
      throw_errno();
    make_private_folders(incoming());
    // RocksDB would create this one with the umask's permissions, after logging its absence as an error.
    make_private_folders(database());
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_space_on_device) throw_unusable(error.code());
    return false;
  }
  return true;
}

void StoreFolder::throw_unusable(const std::error_code& error) const {
  throw SetupError(fmt::format("can't use the state folder {}: {}", path_.string(), error.message()));
}

}  // namespace millrace::detail
