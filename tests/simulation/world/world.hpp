#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/simulation/world/global_topic.hpp"
#include "tests/simulation/world/jobs.hpp"
#include "tests/simulation/world/node.hpp"
#include "tests/simulation/world/wires.hpp"

namespace simulation {

/// What all of a world's nodes run, and how.
struct Setup {
  const Job* job = &jobs::counts;
  std::int32_t partitions = 4;
  std::size_t standbys = 1;
  bool keep_every_update = false;
  std::size_t tick_records = 64;
  std::size_t memory = std::size_t{1} << 20;
};

/// A cluster on one thread, in which a seed decides every order and delay. No fault strikes until
/// `chaos.rages` is set.
class World {
 public:
  explicit World(std::uint64_t seed, const Setup& given = {});

  /// On a new machine, unless one is named.
  Node& add_node(const std::string& machine = {}, DiskImage image = {});
  std::vector<Node*> living();
  /// Null if the machine has no process.
  Node* node_on(const std::string& machine);

  void write(const Input& record);
  void append(const millrace::TopicPartition& partition, const millrace::RecordView& record);
  /// Has the records written in this order, in bursts over the coming `span`.
  void feed(const std::vector<Input>& records, Micros span);

  void run(Micros span);
  /// Lets up to 40 ms pass, and then the actors run. Blocked calls enter it again.
  void step();

  [[nodiscard]] Micros now() const { return trace.now; }
  /// The true time, at which a node's clock starts.
  [[nodiscard]] millrace::Timestamp wall_time() const { return wall_origin + now().count() / 1000; }

  /// Why the tasks, standbys and global tables are not as they should be, or nothing.
  std::string disorder();

  const Setup setup;
  Chaos chaos;
  Trace trace;
  Ledger ledger{chaos, trace};
  Wires wires{*this};
  /// Empty unless the job has a global table.
  std::optional<GlobalTopic> global_topic;
  millrace::Timestamp wall_origin = 1'800'000'000'000;
  int blocked_calls = 0;
  std::function<void()> on_step;
  std::function<void(const Node&)> on_end;

 private:
  void run_actors();

  std::unique_ptr<millrace::Writer> producer_;
  std::multimap<Micros, Input> input_;
  std::size_t started_ = 0;
  std::list<Node> nodes_;
};

}  // namespace simulation
