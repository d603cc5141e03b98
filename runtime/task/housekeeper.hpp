#pragma once

#include <functional>
#include <map>
#include <vector>

#include "millrace/actors/actor.hpp"
#include "millrace/runtime/task/environment.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::detail {

class TaskHost;

/// Does what follows from committed positions but is too slow for the transaction: trims repartition topics,
/// copies the positions to the consumer group that Kafka's tools read, and writes snapshots of them.
class Housekeeper final : public Actor {
 public:
  Housekeeper(Environment environment, ActorRef<TaskHost> host);

  void note(const std::vector<PartitionOffset>& offsets);
  void tidy();
  void on_exception(const std::string& what) override;

 private:
  void schedule();
  void write_snapshot_if_due();

  Environment environment_;
  ActorRef<TaskHost> host_;
  PositionBook positions_;
  Offset next_snapshot_offset_ = position_snapshot_interval;
  std::map<TopicPartition, Offset> latest_;
  std::map<TopicPartition, Offset> untidy_;
  bool scheduled_ = false;
  bool failing_ = false;
};

}  // namespace millrace::detail
