#include "millrace/app/pipelines/deployer.hpp"

#include <absl/time/clock.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <map>

#include "millrace/app/pipelines/clock.hpp"
#include "millrace/app/stop_signals.hpp"

namespace millrace::pipelines {
namespace {

using namespace std::chrono_literals;
using Report = stored::DeployerStatus::Process;

constexpr auto tick = 50ms;
constexpr std::chrono::milliseconds first_rest = 100ms;
constexpr std::chrono::milliseconds longest_rest = 30s;
/// A process that has run for this long has recovered.
constexpr auto steady_run = 10s;
/// Longer than a node waits for others to warm its tasks.
constexpr auto stop_patience = 40s;
constexpr std::uintmax_t full_log = 16 << 20;

/// One instance of a step, through all its restarts.
class Process {
 public:
  Process(const Folder& folder, const stored::Deployment::Step& step, std::uint32_t instance)
      : arguments_(step.command().begin(), step.command().end()),
        log_file_(folder.log_file(step.label(), instance)) {
    if (step.numbered()) arguments_.push_back(fmt::format("--instance={}", instance));
    arguments_.insert(arguments_.end(), step.options().begin(), step.options().end());
    report_.set_label(step.label());
    report_.set_instance(instance);
  }

  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] bool has_stopped() const { return is_stopping() && !child_; }

  void add_descriptors(std::vector<pollfd>& all) const {
    if (!child_) return;
    for (const int descriptor : child_->descriptors()) all.push_back({descriptor, POLLIN, 0});
  }

  void stop() {
    if (is_stopping()) return;
    report_.set_state(Report::STOPPING);
    due_ = Clock::now() + stop_patience;
    if (child_) child_->signal(SIGTERM);
  }

  void tend(const Words& environment) {
    if (child_) {
      watch();
    } else if (!is_stopping() && Clock::now() >= due_) {
      start(environment);
    }
    report_.set_pid(child_ ? child_->pid() : 0);
  }

 private:
  [[nodiscard]] bool is_stopping() const { return report_.state() == Report::STOPPING; }

  void start(const Words& environment) {
    started_ = Clock::now();
    try {
      child_.emplace(arguments_, environment);
      report_.set_state(Report::STARTING);
    } catch (const std::exception& error) {
      rest(fmt::format("did not start: {}", error.what()));
    }
  }

  void watch() {
    log(child_->read_output());
    if (child_->is_ready() && !is_stopping()) {
      report_.set_state(Report::RUNNING);
      report_.set_was_ready(true);
    }
    if (is_stopping() && Clock::now() >= due_) child_->signal(SIGKILL);
    const std::optional<std::string> ending = child_->ending();
    if (!ending) return;
    // A pipe holds no more than one read takes.
    log(child_->read_output());
    if (!is_stopping()) {
      rest(*ending);
    } else if (!child_->succeeded()) {
      note(*ending + " while it was stopping");
    }
    child_.reset();
  }

  void rest(const std::string& why) {
    if (Clock::now() - started_ >= steady_run) rest_ = first_rest;
    note(fmt::format("{}; the next start is in {} ms", why, rest_.count()));
    due_ = Clock::now() + rest_;
    rest_ = std::min(rest_ * 2, longest_rest);
    report_.set_state(Report::RESTARTING);
    report_.set_restarts(report_.restarts() + 1);
    report_.set_last_failure(why);
  }

  void note(const std::string& what) {
    log(fmt::format("{}{} deployer: the process {}\n", inside_line_ ? "\n" : "",
                    absl::FormatTime("%Y-%m-%d %H:%M:%E3S", absl::Now(), absl::LocalTimeZone()), what));
  }

  void log(const std::string& bytes) {
    if (bytes.empty()) return;
    std::error_code missing;
    if (const auto size = file_size(log_file_, missing); !missing && size >= full_log)
      rename(log_file_, Folder::older(log_file_), missing);
    if (!(std::ofstream{log_file_, std::ios::binary | std::ios::app} << bytes << std::flush))
      report_.set_last_failure(fmt::format("lost some of its log: {}", std::strerror(errno)));
    inside_line_ = !bytes.ends_with('\n');
  }

  Words arguments_;
  std::filesystem::path log_file_;
  bool inside_line_ = false;
  Report report_;
  std::optional<Child> child_;
  Clock::time_point started_;
  /// Of the next start or, while it is stopping, of the kill.
  Clock::time_point due_;
  std::chrono::milliseconds rest_ = first_rest;
};

class Deployer {
 public:
  explicit Deployer(const Folder& folder) : folder_(folder) {
    for (char** variable = environ; *variable != nullptr; ++variable) environment_.emplace_back(*variable);
  }

  void run() {
    while (true) {
      const auto wanted = detail::StopSignals::requested() ? std::nullopt : folder_.deployment();
      follow(wanted.value_or(stored::Deployment{}));
      for (auto& [place, process] : processes_) process.tend(environment_);
      std::erase_if(processes_, [](const auto& entry) { return entry.second.has_stopped(); });
      if (!wanted && processes_.empty()) return;
      publish(wanted ? wanted->generation() : 0);

      std::vector<pollfd> descriptors;
      for (const auto& [place, process] : processes_) process.add_descriptors(descriptors);
      poll(descriptors.data(), descriptors.size(), tick.count());
    }
  }

 private:
  void follow(const stored::Deployment& wanted) {
    for (int step = 0; step < wanted.steps_size(); ++step) {
      for (std::uint32_t instance = 0; instance < wanted.steps(step).count(); ++instance)
        processes_.try_emplace({step, instance}, folder_, wanted.steps(step), instance);
    }
    for (auto& [place, process] : processes_) {
      const auto [step, instance] = place;
      if (step >= wanted.steps_size() || instance >= wanted.steps(step).count()) process.stop();
    }
  }

  void publish(std::uint64_t generation) {
    stored::DeployerStatus status;
    status.set_generation(generation);
    status.set_pid(getpid());
    for (const auto& [place, process] : processes_) *status.add_processes() = process.report();
    std::string bytes = status.SerializeAsString();
    if (bytes == published_) return;
    try {
      folder_.write(status);
      published_ = std::move(bytes);
    } catch (const std::exception& error) {
      // A full disk is no reason to stop the pipeline.
      if (!std::exchange(complained_, true)) fmt::print(stderr, "{}\n", error.what());
    }
  }

  const Folder& folder_;
  Words environment_;
  /// By the step's place and the instance.
  std::map<std::pair<int, std::uint32_t>, Process> processes_;
  std::string published_;
  bool complained_ = false;
};

}  // namespace

void supervise(const Folder& folder) {
  const detail::StopSignals signals{[] {}};
  Deployer{folder}.run();
}

}  // namespace millrace::pipelines
