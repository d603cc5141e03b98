#include "tests/simulation/world/world.hpp"

#include <algorithm>

namespace simulation {

using namespace millrace;
using namespace std::chrono_literals;

World::World(std::uint64_t seed, const Setup& given)
    : setup(given), chaos(seed), producer_(ledger.log->open_writer("producer")) {
  if (std::ranges::contains(setup.job->inputs, GlobalTopic::name)) global_topic.emplace(*this);
  std::vector<TopicSpec> topics;
  topics.reserve(setup.job->inputs.size() + setup.job->outputs.size());
  for (const std::string& input : setup.job->inputs) topics.push_back({input, setup.partitions});
  for (const auto& [output, promise] : setup.job->outputs) topics.push_back({output});
  ledger.log->create(topics);
}

Node& World::add_node(const std::string& machine, DiskImage image) {
  const std::string number = std::to_string(++started_);
  Node& node =
      nodes_.emplace_back(*this, "n" + number, machine.empty() ? "m" + number : machine, std::move(image));
  trace.say(node.name + " starts on " + node.machine);
  return node;
}

std::vector<Node*> World::living() {
  std::vector<Node*> found;
  for (Node& node : nodes_) {
    if (!node.has_ended()) found.push_back(&node);
  }
  return found;
}

Node* World::node_on(const std::string& machine) {
  for (Node& node : nodes_) {
    if (!node.has_ended() && node.machine == machine) return &node;
  }
  return nullptr;
}

void World::write(const Input& record) {
  if (record.topic == GlobalTopic::name) return global_topic->write_update(record);
  append({record.topic, record.key % setup.partitions},
         {std::to_string(record.key), std::to_string(record.value), record.timestamp});
}

void World::append(const TopicPartition& partition, const RecordView& record) {
  RecordBuffer buffer;
  buffer.append(record);
  Append records{partition, &buffer};
  producer_->commit({&records, 1});
}

void World::feed(const std::vector<Input>& records, Micros span) {
  constexpr std::int64_t records_per_burst = 3;
  std::vector<Micros> times;
  while (times.size() < records.size()) {
    const Micros time = now() + chaos.up_to(span);
    times.resize(times.size() + 1 + chaos.below(2 * records_per_burst - 1), time);
  }
  std::ranges::sort(times);
  for (std::size_t i = 0; i < records.size(); ++i) input_.emplace(times[i], records[i]);
}

void World::run(Micros span) {
  for (const Micros end = now() + span; now() < end && trace.flaw.empty();) step();
}

void World::step() {
  const Micros span = 1ms + chaos.up_to(39ms);
  trace.now += span;
  trace.mix(now().count());
  for (Node& node : nodes_) node.advance(span);
  nodes_.remove_if([](const Node& node) { return node.has_ended() && !node.is_in_message(); });
  ledger.step();
  wires.step();
  if (global_topic) global_topic->step();
  if (on_step) on_step();
  while (!input_.empty() && input_.begin()->first <= now()) write(input_.extract(input_.begin()).mapped());
  run_actors();
}

// A node that is in a message stays in the list, so the loop survives the steps of a call that blocks.
void World::run_actors() {
  constexpr int most_messages = 200'000;
  int messages = 0;
  for (int before = -1; before != messages && trace.flaw.empty();) {
    before = messages;
    for (Node& node : nodes_) {
      for (auto turns = 1 + chaos.below(8); turns > 0 && node.run_one(); --turns) {
        if (++messages == most_messages) trace.fail("the actors never come to rest");
        if (chaos.strikes(faults::starvation)) return;
      }
    }
  }
}

std::string World::disorder() {
  const detail::ControlState& state = ledger.decided;
  const std::size_t size = living().size();
  if (size == 0 || state.members.size() != size) return "the members are not the living nodes";
  std::map<std::string, std::size_t> owned;
  for (const auto& stage : state.manifest.stages()) {
    const std::size_t standbys = stage.stores().empty() ? 0 : std::min(setup.standbys, size - 1);
    for (std::int32_t partition = 0; partition < stage.tasks(); ++partition) {
      const auto& task = state.tasks.at(detail::TaskId{stage.name(), partition}.text());
      if (!state.members.contains(task.owner()) || task.owner() != task.target())
        return "task " + task.task() + (task.halted() ? " is halted" : " is not at home");
      if (std::cmp_not_equal(task.standbys_size(), standbys))
        return "task " + task.task() + " has the wrong standbys";
      ++owned[task.owner()];
    }
  }
  for (const auto& [id, member] : state.members) {
    if (owned[id] < state.tasks.size() / size) return member.node().name() + " lacks its share";
  }
  return global_topic ? global_topic->find_difference() : "";
}

}  // namespace simulation
