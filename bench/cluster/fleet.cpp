#include "bench/cluster/fleet.hpp"

#include <algorithm>

namespace campaign {

void Fleet::start(int node) {
  const std::filesystem::path home = rig_.folder / std::to_string(node);
  Words words = command_(node);
  words.insert(words.end(),
               {"--bootstrap-servers", rig_.broker, "--application-id", rig_.id, "--state-dir", home});
  processes_[node] = std::make_unique<rig::Process>(words, home);
}

void Fleet::kill(int node, bool with_state) {
  processes_.erase(node);
  if (with_state) std::filesystem::remove_all(rig_.folder / std::to_string(node));
}

const millrace::detail::ControlState& Fleet::decisions() {
  if (!admin_) admin_.emplace(*rig_.log, rig_.id);
  return admin_->state();
}

void Fleet::await_members(std::size_t count) {
  const auto is_settled = [&] {
    const auto& state = decisions();
    return state.members.size() == count && std::ranges::all_of(state.tasks, [](const auto& task) {
             return !task.second.owner().empty() && task.second.owner() == task.second.target();
           });
  };
  if (!rig::eventually(is_settled, std::chrono::minutes{5}))
    throw std::runtime_error{"the cluster does not settle"};
}

int Fleet::coordinator() {
  const std::string name = decisions().leader.node().name();
  for (const auto& [node, process] : processes_) {
    if (name.ends_with("-" + std::to_string(process->id()))) return node;
  }
  throw std::runtime_error{"no node coordinates"};
}

}  // namespace campaign
