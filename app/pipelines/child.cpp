#include "millrace/app/pipelines/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>
#include <tuple>

namespace millrace::pipelines {
namespace {

constexpr int lifeline_descriptor = 4;

void say(const char* text) { std::ignore = write(STDERR_FILENO, text, std::strlen(text)); }

}  // namespace

std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::string this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

Child::Pipe::Pipe() {
  std::array ends{-1, -1};
  std::ignore = pipe2(ends.data(), O_CLOEXEC);
  reading.emplace(ends[0], "make", "a pipe");
  writing.emplace(ends[1], "make", "a pipe");
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

std::string Child::Pipe::take() {
  if (!reading) return {};
  std::array<char, 1 << 16> bytes;
  const ssize_t size = read(reading->get(), bytes.data(), bytes.size());
  if (size == 0) reading.reset();
  return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

Child::Child(const Words& arguments, const Words& environment) {
  // If it were ignored, the kernel would reap children, and free their ids, unasked.
  std::signal(SIGCHLD, SIG_DFL);
  const std::vector<char*> words = pointers_to(arguments);
  const std::vector<char*> variables = pointers_to(environment);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error{errno, std::generic_category(), "can't start a process"};
  if (pid_ == 0) become(words.data(), variables.data());
  setpgid(pid_, pid_);
  output_.writing.reset();
  ready_.writing.reset();
  lifeline_.reading.reset();
}

// Other threads may have held locks at the fork, so this makes only system calls.
void Child::become(char* const* arguments, char* const* environment) const {
  setpgid(0, 0);
  for (const int number : {SIGPIPE, SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  const int lifeline = lifeline_.reading->get();
  fcntl(lifeline, F_SETOWN, -getpid());
  fcntl(lifeline, F_SETSIG, SIGKILL);
  fcntl(lifeline, F_SETFL, O_ASYNC);
  // For a program that closes the descriptors that it does not know.
  prctl(PR_SET_PDEATHSIG, SIGKILL);

  const int output = output_.writing->get();
  std::array<int, lifeline_descriptor + 1> kept{open("/dev/null", O_RDONLY | O_CLOEXEC), output, output,
                                                ready_.writing->get(), lifeline};
  for (int& number : kept) number = fcntl(number, F_DUPFD_CLOEXEC, lifeline_descriptor + 1);
  for (int place = 0; const int number : kept) dup2(number, place++);
  closefrom(lifeline_descriptor + 1);

  execve(arguments[0], arguments, environment);
  const char* const cause = strerrordesc_np(errno);
  for (const char* part : {"can't run ", static_cast<const char*>(arguments[0]), ": ", cause, "\n"})
    say(part);
  _exit(127);
}

Child::~Child() {
  if (!ending_) std::ignore = reap();
}

std::array<int, 2> Child::descriptors() const {
  return {output_.reading ? output_.reading->get() : -1, ready_.reading ? ready_.reading->get() : -1};
}

std::string Child::read_output() { return output_.take(); }

bool Child::is_ready() { return is_ready_ = !ready_.take().empty() || is_ready_; }

void Child::signal(int number) const {
  if (!ending_) kill(pid_, number);
}

const std::optional<std::string>& Child::ending() {
  siginfo_t found{};
  if (ending_ || waitid(P_PID, pid_, &found, WEXITED | WNOHANG | WNOWAIT) != 0 || found.si_pid == 0)
    return ending_;
  const int status = reap();
  succeeded_ = status == 0;
  ending_ = WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                              : fmt::format("was killed by signal {}", WTERMSIG(status));
  return ending_;
}

int Child::reap() const {
  // Until it is reaped, even a dead process holds its id and its group's.
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace millrace::pipelines
