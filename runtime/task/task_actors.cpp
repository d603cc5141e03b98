#include "millrace/runtime/task/task_actors.hpp"

#include <algorithm>
#include <limits>

#include "millrace/runtime/task/replay_hazards.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t least_held_limit = 64 << 20;

Port port_of(const Plan& plan, const Inlet& inlet) {
  const PlannedNode& node = plan.nodes[inlet.node];
  const std::vector<NodeId>& neighbours = plan.stages[node.stage].actors[node.actor];
  return {static_cast<std::size_t>(std::ranges::find(neighbours, inlet.node) - neighbours.begin()),
          inlet.port};
}

KeyPlacement get_key_placement(const Layout& layout, NodeId id) {
  const PlannedNode& node = layout.plan->nodes[id];
  KeyPlacement placement = node.placement;
  if (placement.key) placement.imitator = layout.repartition_topic(placement.imitator);
  if (!node.repartition.empty())
    placement.partition_count = layout.topics.at(layout.repartition_topic(node.repartition)).partitions;
  for (const StageInput& input : layout.stages[node.stage].inputs) {
    if (input.source == id) placement.partition_count = layout.topics.at(input.topic).partitions;
  }
  return placement;
}

OperatorWiring wire(const Layout& layout, NodeId id, std::vector<std::vector<InputWiring>>& inputs) {
  const Plan& plan = *layout.plan;
  const PlannedNode& node = plan.nodes[id];
  OperatorWiring wiring;
  wiring.name = node.name;
  wiring.rank = id + 1;
  wiring.make = node.make;
  wiring.records_forks = node.records_forks;
  wiring.may_coalesce = node.may_coalesce;
  wiring.keeps_null_keys = node.keeps_null_keys;
  wiring.watermark_group = node.watermark_group;
  wiring.lookup_group = node.lookup_group;
  wiring.hold_index = node.hold_index;
  wiring.sends_whole_ticks = node.actor == 0;
  wiring.stores = node.stores;
  wiring.placement = get_key_placement(layout, id);
  if (node.role == Role::repartition_sink)
    wiring.repartition_topic = layout.repartition_topic(node.repartition);

  for (const std::vector<Inlet>& children : node.children) {
    std::vector<Edge>& edges = wiring.outlets.emplace_back();
    for (const Inlet& child : children) {
      Edge& edge = edges.emplace_back(Edge{.local = port_of(plan, child)});
      const std::size_t receiver = plan.nodes[child.node].actor;
      if (receiver == node.actor) continue;
      edge.channel = std::make_shared<Channel>();
      inputs[receiver].push_back({edge.channel, edge.local, node.follows_fork});
    }
  }
  return wiring;
}

void resume_on_credit(const ActorWiring& wiring, const ActorRef<OperatorActor>& sender) {
  for (const OperatorWiring& each : wiring.operators) {
    for (const std::vector<Edge>& edges : each.outlets) {
      for (const Edge& edge : edges) {
        if (edge.channel) edge.channel->resume_sender = [sender] { sender.send(&OperatorActor::run); };
      }
    }
  }
}

}  // namespace

std::shared_ptr<TaskLink> link_task(const Services& services, const TaskStart& start) {
  auto link = std::make_shared<TaskLink>();
  link->partition = start.grant.task.partition;
  for (const InputStart& each : start.inputs) {
    link->input_topics.push_back(each.input.topic);
    link->input_hashes.push_back(partition_for(each.input.topic, std::numeric_limits<std::int32_t>::max()));
  }
  link->global_tables = services.global_tables;
  link->registry = services.environment.registry;
  link->diagnostics = services.environment.diagnostics;
  link->dead_letters = make_dead_letter_policy(services.environment.layout);
  link->meters = services.environment.board->meters_of(start.grant.task, *services.environment.layout);
  link->most_held_bytes = std::max(services.environment.tuning.memory.total / 2, least_held_limit);
  link->find_destination = start.find_destination;
  link->open_store = [shards = start.shards, caches = services.caches,
                      layout = services.environment.layout](const std::string& name) {
    return std::make_unique<Store>(shards.at(name), caches,
                                   layout->topics.at(layout->changelog_topic(name)).max_record_bytes);
  };
  return link;
}

TaskActors spawn_operators(const Layout& layout, const TaskId& task,
                           const std::shared_ptr<const TaskLink>& link, Scheduler& scheduler) {
  const Stage& stage = layout.plan->stages[layout.stage_of(task)];
  std::vector<ActorWiring> wirings;
  std::vector<std::vector<InputWiring>> inputs(stage.actors.size());
  for (const std::vector<NodeId>& nodes : stage.actors) {
    ActorWiring wiring{link, wirings.size(), {}};
    for (const NodeId id : nodes) wiring.operators.push_back(wire(layout, id, inputs));
    wirings.push_back(std::move(wiring));
  }

  TaskActors actors{wirings.front(), {}};
  for (std::size_t index = 1; index < wirings.size(); ++index) {
    const auto& actor =
        actors.operators.emplace_back(scheduler.spawn<OperatorActor>(wirings[index], inputs[index]));
    resume_on_credit(wirings[index], actor);
    for (std::size_t number = 0; number < inputs[index].size(); ++number) {
      inputs[index][number].channel->deliver = [actor, number](std::unique_ptr<Batch> batch) {
        actor.send(&OperatorActor::receive, number, std::move(batch));
      };
    }
  }
  return actors;
}

}  // namespace millrace::detail
