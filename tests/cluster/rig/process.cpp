#include "tests/cluster/rig/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "tests/cluster/rig/rig.hpp"

namespace rig {
namespace {

std::string content_of(const std::string& file) {
  std::ostringstream content;
  content << std::ifstream{file}.rdbuf();
  return content.str();
}

}  // namespace

Process::Process(std::vector<std::string> command, std::filesystem::path stem) : stem_(std::move(stem)) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t index = 0; index < command.size(); ++index) words[index] = command[index].data();
  const std::string in = stem_.string() + ".in";
  const std::string input = std::filesystem::exists(in) ? in : "/dev/null";
  const std::string output = stem_.string() + ".out";
  const std::string errors = stem_.string() + ".err";
  id_ = fork();
  if (id_ < 0) throw std::runtime_error{"can't start " + command.front()};
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open(input.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644), STDOUT_FILENO);
  dup2(open(errors.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644), STDERR_FILENO);
  execvp(words.front(), words.data());
  _exit(127);
}

Process::~Process() {
  if (exit_code_) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
  if (!exit_code_) kill(id_, number);
}

void Process::freeze() const {
  signal(SIGSTOP);
  siginfo_t state{};
  waitid(P_PID, id_, &state, WSTOPPED | WEXITED | WNOWAIT);
}

std::optional<int> Process::exit_code() {
  int status = 0;
  if (!exit_code_ && waitpid(id_, &status, WNOHANG) == id_)
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return exit_code_;
}

int Process::wait() {
  if (!eventually([&] { return exit_code().has_value(); }))
    throw std::runtime_error{"the process does not end:\n" + errors()};
  return *exit_code_;
}

std::string Process::output() const { return content_of(stem_.string() + ".out"); }
std::string Process::errors() const { return content_of(stem_.string() + ".err"); }

}  // namespace rig
