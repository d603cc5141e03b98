#include "tests/simulation/world/storm.hpp"

#include <fmt/core.h>

#include "millrace/cluster/query_codec.hpp"
#include "millrace/proto/serde.hpp"

namespace simulation {

using namespace millrace;
using namespace millrace::detail;
using namespace std::chrono_literals;

namespace {

constexpr std::size_t most_nodes = 4;

}  // namespace

Storm::Storm(World& world, std::size_t nodes) : world_(world), size_(nodes) {
  world_.chaos.rages = true;
  world_.on_step = [this] { step(); };
  world_.on_end = [this](const Node& node) { plan_restart(node); };
  while (world_.living().size() < size_) world_.add_node();
}

Storm::~Storm() {
  world_.on_step = nullptr;
  world_.on_end = nullptr;
}

void Storm::calm() {
  world_.chaos.rages = false;
  world_.trace.say("the storm is over");
  world_.wall_origin += std::chrono::years{1} / 1ms;
  for (Node* node : world_.living()) node->scheduler.set_wall_time(world_.wall_time());
}

void Storm::step() {
  while (!restarts_.empty() && restarts_.begin()->first <= world_.now()) {
    Restart restart = std::move(restarts_.extract(restarts_.begin()).mapped());
    world_.add_node(restart.machine, std::move(restart.disk));
  }
  const std::vector<Node*> nodes = world_.living();
  if (nodes.empty() || !world_.chaos.rages) return;
  for (Node* node : nodes) {
    if (node->is_frozen()) frozen_.insert(node->name);
    // A node that has just woken is the likeliest to give a stale answer.
    if (!node->is_frozen() && frozen_.erase(node->name) > 0) {
      for (int query = 0; query < 4; ++query) ask(*node);
    }
  }
  if (world_.chaos.one_in(30)) ask(*world_.chaos.pick(nodes));
  strike(*world_.chaos.pick(nodes));
}

void Storm::strike(Node& node) {
  Chaos& chaos = world_.chaos;
  const auto a_while = [&] { return world_.now() + chaos.up_to(10s); };
  const auto set_clock = [&](int direction) {
    const Micros longest = chaos.one_in(2) ? 5s : 48h;
    node.scheduler.set_wall_time(node.scheduler.wall_time() + direction * (chaos.up_to(longest) / 1ms));
  };
  if (node.suffers(faults::freeze)) node.freeze();
  if (node.suffers(faults::clock_forward)) set_clock(1);
  if (node.suffers(faults::clock_back)) set_clock(-1);
  if (node.suffers(faults::isolation)) node.isolated_until = a_while();
  if (node.suffers(faults::log_outage)) node.cut_until = a_while();
  if (node.suffers(faults::disk_full)) node.full_until = a_while();
  std::vector<Node*> others = world_.living();
  std::erase(others, &node);
  if (!others.empty() && node.suffers(faults::one_way_cut))
    world_.wires.cuts[{node.machine, chaos.pick(others)->machine}] = a_while();
  if (node.suffers(faults::leave)) {
    if (size_ > 1 && chaos.one_in(2)) --size_;
    node.member.send(&Member::leave);
  }
  // A node that was alone when it froze writes no heartbeat whose failure would tell it its fate.
  if (size_ < most_nodes && node.suffers(faults::join, size_ == 1 && node.is_frozen() ? 30 : 1)) {
    ++size_;
    world_.add_node();
  }
  if (node.suffers(faults::machine_lost)) node.end(true);
}

void Storm::plan_restart(const Node& node) {
  if (world_.living().size() + restarts_.size() >= size_) return;
  Chaos& chaos = world_.chaos;
  const Micros due = world_.now() + chaos.up_to(chaos.one_in(4) ? 8s : 500ms);
  if (chaos.one_in(5)) {
    ++chaos.tally["restart: on another machine"];
    restarts_.emplace(due, Restart{});
  } else {
    restarts_.emplace(due, Restart{node.machine, remains_of(node.disk->image())});
  }
}

DiskImage Storm::remains_of(DiskImage disk) {
  Chaos& chaos = world_.chaos;
  const std::size_t written = disk.writes.size();
  std::size_t kept = written;
  switch (chaos.below(6)) {
    case 0: kept = 0; break;
    case 1: kept = chaos.below(disk.synced + 1); break;
    case 2:
    case 3: kept = disk.synced + chaos.below(written - disk.synced + 1); break;
    default: break;
  }
  ++chaos.tally[kept == 0            ? "restart: on an empty store"
                : kept < disk.synced ? "restart: on a stale store"
                : kept < written     ? "restart: without some unsynced writes"
                                     : "restart: on the whole store"];
  disk.writes.resize(kept);
  return disk;
}

// The count of a key commits with its copies, so the ledger knows what any answer may be.
void Storm::ask(Node& node) {
  const auto number = static_cast<std::int32_t>(world_.chaos.below(distinct_keys));
  const std::string key = std::to_string(number);
  wire::Query query = to_wire(StoreQuery{.key = key});
  query.set_task(TaskId{"in", number % world_.setup.partitions}.text());
  query.set_store("seen");
  query.set_standby(world_.chaos.one_in(4));
  const std::int64_t least = query.standby() ? 0 : world_.ledger.copied[key];
  const auto check = [&node, key, least](const wire::Reply& reply) {
    if (node.has_ended() || !reply.error().empty()) return;
    World& world = node.world;
    const std::int64_t count =
        reply.rows().empty() ? 0 : DefaultSerde<std::int64_t>::read(reply.rows(0).value());
    const std::int64_t most = world.ledger.copied[key];
    ++world.chaos.tally["outcome: a query's answer was checked"];
    world.trace.mix(count);
    if (count >= least && count <= most) return;
    world.trace.fail(
        fmt::format("{} answers {} for key {}, but {} had committed when it was asked, and {} have now",
                    node.name, count, key, least, most));
  };
  node.member.send(&Member::query, std::move(query), Micros{2s}, ReplyHandler{check});
}

}  // namespace simulation
