#include "case.hpp"

#include <sys/resource.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

namespace width {
namespace {

double uncounted_cpu = 0;

double nanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (static_cast<double>(time.tv_sec) * 1e9) + static_cast<double>(time.tv_nsec);
}

Cost so_far() {
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  double cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - uncounted_cpu;
  for (const timeval time : {children.ru_utime, children.ru_stime})
    cpu += (static_cast<double>(time.tv_sec) * 1e9) + (static_cast<double>(time.tv_usec) * 1e3);
  return {cpu, nanoseconds(CLOCK_MONOTONIC)};
}

}  // namespace

Cost cost_of(std::int64_t units, const std::function<void()>& work) {
  const Cost before = so_far();
  work();
  const Cost after = so_far();
  const auto count = static_cast<double>(units);
  return {(after.cpu - before.cpu) / count, (after.wall - before.wall) / count};
}

void uncounted(const std::function<void()>& work) {
  const double before = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  work();
  uncounted_cpu += nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before;
}

void check(bool condition, const char* otherwise) {
  if (!condition) throw std::runtime_error{otherwise};
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "millrace-width-XXXXXX";
  check(mkdtemp(name.data()) != nullptr, "can't make a temporary folder");
  path = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

std::string run_command(const std::string& arguments) {
  // NOLINTNEXTLINE(bugprone-command-processor): the arguments are this program's own
  FILE* const pipe = popen(("exec '" MILLRACE_COMMAND "' " + arguments).c_str(), "r");
  check(pipe != nullptr, "can't start the millrace command");
  std::string output;
  uncounted([&] {
    std::array<char, 1 << 16> part{};
    while (const std::size_t size = std::fread(part.data(), 1, part.size(), pipe))
      output.append(part.data(), size);
  });
  check(pclose(pipe) == 0, "the millrace command failed");
  return output;
}

}  // namespace width
