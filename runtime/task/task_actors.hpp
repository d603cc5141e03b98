#pragma once

#include <memory>
#include <vector>

#include "millrace/runtime/task/source_actor.hpp"

namespace millrace::detail {

/// What the task's actors share, except the calls back to its source actor.
std::shared_ptr<TaskLink> link_task(const Services& services, const TaskStart& start);

struct TaskActors {
  /// For the source actor to run.
  ActorWiring sources;
  std::vector<ActorRef<OperatorActor>> operators;
};

/// Spawns a task's operator actors, with a channel on each edge between them.
TaskActors spawn_operators(const Layout& layout, const TaskId& task,
                           const std::shared_ptr<const TaskLink>& link, Scheduler& scheduler);

}  // namespace millrace::detail
