#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/actors/actor.hpp"
#include "millrace/actors/epoch.hpp"
#include "millrace/runtime/task/changelog_epochs.hpp"
#include "millrace/runtime/task/environment.hpp"

namespace millrace::detail {

/// Takes committed epochs to the local stores, lazily, so that a key that keeps changing is written once for
/// many epochs. What it has not written is in the changelog.
class StateWriter final : public Actor {
 public:
  /// `lost` is called, from any thread, if the disk fails for any reader or writer. Nothing is written after
  /// that.
  StateWriter(Environment environment, std::function<void(const std::string&)> lost);

  /// Takes all that one transaction has committed for the task, oldest first.
  void accept(const TaskId& task, std::vector<StoreChanges> changes, const std::function<void()>& accepted);
  void write_task(const TaskId& task, const std::function<void()>& written);

  /// Has the backend make its writes durable before long.
  void flush_soon();

  void on_start() override;
  void on_exception(const std::string& what) override;

 private:
  struct Unwritten {
    std::vector<StoreChanges> epochs;
    std::size_t bytes = 0;
  };

  void write(Unwritten& unwritten);
  void write_and_flush();
  void report_truncation(const Unwritten& unwritten, const StoreChanges& next) const;

  Environment environment_;
  std::shared_ptr<const Backend::Watcher> lost_;
  std::optional<ChangelogEpochs> leader_epochs_;
  std::map<std::pair<TaskId, std::string>, Unwritten> stores_;
  std::size_t bytes_ = 0;
  bool scheduled_ = false;
  bool failed_ = false;
};

}  // namespace millrace::detail
