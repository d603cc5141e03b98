#include "millrace/app/pipelines/logs.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <sys/stat.h>

#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#include "millrace/app/command/output.hpp"
#include "millrace/app/pipelines/properties.hpp"

namespace millrace::pipelines {
namespace {

namespace fs = std::filesystem;

ino_t identity(const fs::path& file) {
  struct stat facts{};
  return stat(file.c_str(), &facts) == 0 ? facts.st_ino : 0;
}

std::string rest_of(std::ifstream& file) {
  file.clear();
  return (std::ostringstream{} << file.rdbuf()).str();
}

/// Reads a log from its older part on, and across its replacements.
class Tail {
 public:
  explicit Tail(fs::path log) : log_(std::move(log)), file_(Folder::older(log_)) {}

  void print_new(const std::string& lead) {
    const ino_t current = identity(log_);
    unsent_ += rest_of(file_);
    if (current != 0 && std::exchange(reading_, current) != current) {
      file_ = std::ifstream{log_};
      unsent_ += rest_of(file_);
    }
    std::string lines;
    std::size_t start = 0;
    for (std::size_t end = 0; (end = unsent_.find('\n', start)) != std::string::npos; start = end + 1) {
      lines += lead;
      detail::append_inert(lines, std::string_view{unsent_}.substr(start, end - start));
      lines += '\n';
    }
    unsent_.erase(0, start);
    command::print(lines);
  }

 private:
  fs::path log_;
  std::ifstream file_;
  ino_t reading_ = 0;
  std::string unsent_;
};

}  // namespace

std::string last_words(const fs::path& log) {
  constexpr std::streamoff most_bytes = 8 << 10;
  std::ifstream file{log, std::ios::ate};
  file.seekg(std::max<std::streamoff>(file.tellg() - most_bytes, 0));
  Words lines = absl::StrSplit(rest_of(file), '\n', absl::SkipEmpty{});
  // Those of the last run lie between the deployer's last two notes.
  const auto is_note = [](const std::string& line) { return line.contains(" deployer: the process "); };
  const auto last = std::find_if(lines.rbegin(), lines.rend(), is_note);
  const auto end = last == lines.rend() ? lines.rbegin() : last + 1;
  return absl::StrJoin(std::find_if(end, lines.rend(), is_note).base(), end.base(), "\n");
}

void print_logs(const Folder& folder, const Words& labels, bool follow) {
  std::map<fs::path, Tail> tails;
  for (bool more = true; more;) {
    more = follow && folder.has_deployer();
    std::vector<fs::path> logs;
    for (const std::string& label : labels) {
      for (std::uint32_t instance = 0; instance < most_processes; ++instance) {
        if (const fs::path log = folder.log_file(label, instance); exists(log)) logs.push_back(log);
      }
    }
    for (const fs::path& log : logs)
      tails.try_emplace(log, log).first->second.print_new(
          labels.size() > 1 || logs.size() > 1 ? log.stem().string() + " | " : "");
    if (more) std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
}

}  // namespace millrace::pipelines
