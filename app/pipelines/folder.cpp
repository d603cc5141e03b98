#include "millrace/app/pipelines/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/files.hpp"

namespace millrace::pipelines {
namespace {

namespace fs = std::filesystem;

constexpr const char* deployment_file = "deployment";
constexpr const char* status_file = "status";
constexpr const char* deployer_lock = "deployer.lock";

template <class Message>
std::optional<Message> read_message(const fs::path& file) {
  std::ifstream in{file, std::ios::binary};
  if (!in && errno == ENOENT) return {};
  if (!in) throw Error{fmt::format("can't read '{}': {}", file.string(), std::strerror(errno))};
  return from_stored<Message>(fmt::format("the file '{}'", file.string()),
                              (std::ostringstream{} << in.rdbuf()).str());
}

void replace(const fs::path& file, const google::protobuf::MessageLite& message) {
  const std::string draft = file.string() + ".new";
  if (!(std::ofstream{draft, std::ios::binary} << to_stored(message) << std::flush))
    throw Error{fmt::format("can't write '{}': {}", draft, std::strerror(errno))};
  fs::rename(draft, file);
}

int open_lock(const fs::path& file) { return open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600); }

/// The whole file. Unlike flock's, this kind of lock can be tested without being taken.
struct flock whole_file() {
  struct flock range{};
  range.l_type = F_WRLCK;
  return range;
}

// Logs hold users' records.
const fs::path& made_private(const Folder& folder) {
  detail::make_private_folders(folder.logs());
  detail::restrict_to_owner(folder.path());
  return folder.path();
}

}  // namespace

fs::path Folder::log_file(const std::string& label, std::uint32_t instance) const {
  return logs() / fmt::format("{}.{}.log", label, instance);
}

std::optional<stored::Deployment> Folder::deployment() const {
  return read_message<stored::Deployment>(path_ / deployment_file);
}

void Folder::write(const stored::Deployment& deployment) const {
  replace(path_ / deployment_file, deployment);
}

void Folder::withdraw() const { remove(path_ / deployment_file); }

std::optional<stored::DeployerStatus> Folder::status() const {
  if (!has_deployer()) return {};
  return read_message<stored::DeployerStatus>(path_ / status_file).value_or(stored::DeployerStatus{});
}

void Folder::write(const stored::DeployerStatus& status) const { replace(path_ / status_file, status); }

void Folder::start_deployer(const Words& environment) const {
  const detail::Descriptor lock{open_lock(path_ / deployer_lock), "open", path_ / deployer_lock};
  struct flock range = whole_file();
  remove(path_ / status_file);
  if (fcntl(lock.get(), F_OFD_SETLK, &range) != 0) throw Error{"the stream's deployer is running already"};

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const fs::path log = logs() / "deployer.log";
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  // The deployer inherits the lock, and so holds it for exactly as long as it lives.
  constexpr int lock_place = STDERR_FILENO + 1;
  posix_spawn_file_actions_adddup2(&files, lock.get(), lock_place);
  posix_spawn_file_actions_addclosefrom_np(&files, lock_place + 1);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

  const Words arguments{this_program(), "stream", "supervise", path_};
  const int error = posix_spawn(nullptr, arguments[0].c_str(), &files, &attributes,
                                pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw Error{fmt::format("can't start the deployer: {}", std::strerror(error))};
}

bool Folder::has_deployer() const {
  const fs::path file = path_ / deployer_lock;
  if (!exists(file)) return false;
  const detail::Descriptor lock{open_lock(file), "open", file};
  struct flock range = whole_file();
  return fcntl(lock.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

Folder::Turn::Turn(const Folder& folder)
    : file_(open_lock(made_private(folder) / "command.lock"), "lock", folder.path()) {
  if (flock(file_.get(), LOCK_EX) != 0)
    throw Error{fmt::format("can't lock '{}': {}", folder.path().string(), std::strerror(errno))};
}

}  // namespace millrace::pipelines
