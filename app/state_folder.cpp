#include "millrace/app/state_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

StateFolder::StateFolder(const Settings& settings) {
  namespace fs = std::filesystem;
  if (!settings.state_dir.empty()) {
    path_ = fs::path{settings.state_dir} / settings.application_id;
    return;
  }
  const fs::path parent = fs::path{settings.data_dir} / "state" / settings.application_id;
  try {
    make_private_folders(parent);
  } catch (const std::system_error& error) {
    throw SetupError{fmt::format("can't make the folder '{}': {}", parent.string(), error.code().message())};
  }
  restrict_to_owner(parent);
  for (int number = 0;; ++number) {
    path_ = parent / std::to_string(number);
    claim_ = Descriptor{open((path_ + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
    if (claim_.get() >= 0 && flock(claim_.get(), LOCK_EX | LOCK_NB) == 0) return;
    if (const int cause = errno; cause != EWOULDBLOCK)
      throw SetupError{fmt::format("can't claim the state folder '{}': {}", path_, std::strerror(cause))};
  }
}

}  // namespace millrace::detail
