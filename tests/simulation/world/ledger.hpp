#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "millrace/cluster/control_topic.hpp"
#include "millrace/runtime/log/embedded_log.hpp"
#include "tests/simulation/world/chaos.hpp"
#include "tests/simulation/world/partition_history.hpp"

namespace simulation {

inline constexpr const char* application = "sim";

/// The one log of a run: the in-memory log, with Kafka's delays. It follows the coordinator's decisions as
/// they commit, and checks every task's commit against them.
class Ledger {
 public:
  /// A writer that has been opened.
  struct Pen {
    std::string node;
    std::string id;
    std::shared_ptr<millrace::Writer> writer;
  };

  /// As while a broker has yet to write a commit's marker: a partition's stable end stands still.
  struct Hold {
    millrace::Offset stable = 0;
    Micros until{0};
    /// The nodes that have committed behind it.
    std::set<std::string> nodes{};
  };

  Ledger(Chaos& chaos, Trace& trace);

  void commit(const Pen& pen, std::span<millrace::Append> appends);
  /// It lands seconds later, unless its writer has been fenced by then.
  void commit_late(const Pen& pen, std::span<const millrace::Append> appends);
  /// The id is about to be fenced, which settles its late commits one way or the other.
  void hurry(const std::string& id);
  /// Lands the late commits that are due.
  void step();

  /// From now, and for this long, the partition shows no further commit.
  void hold(const millrace::TopicPartition& partition, Micros span);
  /// Null if the partition shows all that is committed.
  [[nodiscard]] const Hold* hold_on(const millrace::TopicPartition& partition) const;

  const std::string positions_topic;
  std::unique_ptr<millrace::Log> log = millrace::open_memory_log();
  /// Committing to a topic, or opening a writer, whose name contains this throws SetupError.
  std::string forbidden;
  /// Opening a reader of this topic throws LogError.
  std::string unreadable;
  /// Its broker is slow to say where it ends.
  std::string slow_topic;
  /// Its readers get records only at the end of each second.
  std::string lagging_topic;
  /// The topics' `delete.retention.ms`, where it is not the default.
  std::map<std::string, std::int64_t> delete_retentions_ms;
  std::map<millrace::TopicPartition, PartitionHistory> histories;
  /// What the log claims. It writes none.
  bool has_commit_markers = false;
  millrace::detail::ControlState decided;
  /// For each key, how many of its records have committed in the topic `copy`.
  std::map<std::string, std::int64_t> copied;
  std::size_t control_bytes = 0;
  /// What compaction would leave of the control topic: the size of each key's last value.
  std::map<std::string, std::size_t> control_keys;

 private:
  struct LateCommit {
    Pen pen;
    Micros due;
    std::vector<std::pair<millrace::TopicPartition, millrace::RecordBuffer>> records{};
  };

  void note(const Pen& pen, const millrace::TopicPartition& to, const millrace::RecordView& record);
  void check_owner(const std::string& writer, const std::string& input);

  Chaos& chaos_;
  Trace& trace_;
  millrace::detail::ControlTopic control_{application};
  std::list<LateCommit> late_;
  std::map<millrace::TopicPartition, Hold> holds_;
};

}  // namespace simulation
