#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "millrace/cluster/strand.hpp"
#include "millrace/proto/peer.pb.h"
#include "millrace/runtime/task/changelog_replay.hpp"

namespace millrace::detail {

/// Keeps copies of tasks' state up to date from their changelogs, while other nodes run them. It is one actor
/// for all of a node's copies, so that they take one thread at most. Spawn it on `Schedulers::io`.
class Standbys final : public Actor {
 public:
  /// `warmed` is called, from any thread, whenever the set of copies that keep up changes.
  Standbys(Environment environment, std::function<void(std::set<std::string>)> warmed)
      : environment_(std::move(environment)), warmed_(std::move(warmed)) {}

  void on_start() override;
  void on_exception(const std::string& what) override;

  /// `done` is called once it writes no shard but those of `followed`. In time it deletes the state of tasks
  /// that are in neither set.
  void arrange(const std::set<TaskId>& followed, std::set<TaskId> kept, const std::function<void()>& done);

  void query(const wire::Query& query, const std::function<void(wire::Reply)>& done);

 private:
  struct Copy {
    /// Empty until it is opened.
    std::vector<ChangelogReplay> replays;
    /// When the changelogs' ends, which are the replays' targets, were asked for.
    std::optional<Micros> targets_as_of;
    /// It has all that was committed by then.
    std::optional<Micros> complete_as_of;
    std::int64_t reported_lag = -1;

    [[nodiscard]] std::int64_t lag() const;
  };

  void tick();
  void open_copies();
  void ask_for_ends();
  void update_retentions();
  void read_soon(Micros delay);
  void read();
  void take_stock();
  void report_progress();
  void drop_unused();
  void trouble(const std::string& what);
  [[nodiscard]] Micros now() const { return scheduler().steady_time(); }

  Environment environment_;
  std::function<void(std::set<std::string>)> warmed_;
  std::optional<Strand> strand_;
  std::map<TaskId, Copy> copies_;
  std::set<TaskId> kept_;
  std::set<std::string> warm_;
  std::set<TopicPartition> unused_;
  RecordBuffer batch_;
  std::string last_trouble_;
  std::uint64_t ticks_ = 0;
  bool asking_ = false;
  bool is_describing_ = false;
  bool read_is_due_ = false;
  bool has_unflushed_ = false;
};

}  // namespace millrace::detail
