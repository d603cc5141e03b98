#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "millrace/actors/epoch.hpp"
#include "millrace/runtime/task/background_caller.hpp"
#include "millrace/runtime/task/global_bad_records.hpp"
#include "millrace/runtime/task/global_table_copy.hpp"

namespace millrace::detail {

/// Keeps a node's copies of the global tables, and lets a task run only while those that it uses are sound.
/// Spawn it on `Schedulers::io`.
class GlobalLoader final : public Actor {
 public:
  /// Each function is called at most once, and not after `detach`.
  struct Subscriber {
    TaskGrant grant;
    /// The task's tables are loaded.
    std::function<void(const GlobalTables&)> on_ready;
    /// The task must end, whether it has started or not.
    std::function<void(const TaskFailure&)> on_failure;
  };

  /// `lost` is called if the node must join again.
  GlobalLoader(Services services, std::function<void(const std::string&)> lost);

  /// Whether `task` must be attached: it joins with a global table, or it is the one that writes their dead
  /// letters.
  static bool is_needed_by(const Layout& layout, const TaskId& task);

  void on_start() override;
  void on_exception(const std::string& what) override;

  void attach(Subscriber subscriber);
  /// For a task that has ended. Calls `done` once no dead letter that was written for it is in doubt.
  void detach(const TaskId& task, std::function<void()> done);

  /// Answered once the table is loaded.
  void query(PendingQuery query);

  /// Calls `done` once it will write no more.
  void shut_down(const std::function<void()>& done);

 private:
  struct Table {
    const GlobalSpec* spec = nullptr;
    /// Both are empty while it is closed.
    std::optional<GlobalTableCopy> copy;
    std::optional<GlobalBadRecords> bad_records;
    std::optional<GlobalTopicSnapshot> next_snapshot;
    /// Why its tasks can't run.
    std::optional<TaskFailure> failure;
    std::vector<PendingQuery> queries;
    /// Since it was last loaded.
    int failure_count = 0;
    /// The copy's count of unreadable keys when that was last compared.
    std::uint64_t reviewed_count = 0;
    bool must_wipe = false;
    bool is_backing_off = false;
    bool needs_snapshot = false;
    bool needs_review = true;
    /// It is loaded, and `failure` is up to date.
    bool is_checked = false;
  };

  struct Attachment {
    Subscriber subscriber;
    std::set<std::string> tables;
    bool has_started = false;
    bool has_failed = false;
  };

  void poll_tables();
  bool poll_table(Table& table);
  bool read_table(Table& table);
  void check_table(Table& table);
  void close_table(Table& table, const TaskFailure& failure);
  void back_off(Table& table, Micros delay);
  void request_snapshot(const Table& table);
  [[nodiscard]] const TaskGrant* find_dead_letter_writer(const Table& table) const;
  void commit_dead_letters(const Table& table, const TaskId& task, GlobalBadRecords::Review review);
  void notify_subscriber(Attachment& attachment);
  void report_progress();
  void answer_query(const Table& table, const PendingQuery& query) const;

  Services services_;
  std::function<void(const std::string&)> lost_;
  std::optional<BackgroundCaller> caller_;
  std::map<std::string, Table> tables_;
  std::map<TaskId, Attachment> attachments_;
  bool is_committing_ = false;
  bool stopped_ = false;
};

}  // namespace millrace::detail
