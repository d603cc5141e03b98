#include "millrace/cluster/standby_assignment.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace millrace::detail {
namespace {

class StandbyAssigner {
 public:
  StandbyAssigner(std::span<const Candidate> nodes, std::span<const TaskToPlace> tasks)
      : nodes_(nodes), tasks_(tasks), counts_(nodes.size()) {
    std::map<std::string, std::size_t> numbers;
    for (const Candidate& node : nodes) {
      // A node without a rack shares none.
      const std::size_t own = racks_.size();
      racks_.push_back(node.rack.empty() ? own : numbers.try_emplace(node.rack, own).first->second);
    }
  }

  void keep(std::size_t task, Placement& placement, std::size_t wanted) {
    for (const std::size_t node : tasks_[task].current.standbys) {
      if (placement.standbys.size() < wanted && allows(task, placement, node)) add(placement, node);
    }
  }

  void fill(std::size_t task, Placement& placement, std::size_t wanted) {
    while (placement.standbys.size() < wanted) {
      const auto node = best_node(task, placement, [&](std::size_t other) { return !is_warm(task, other); });
      if (!node) return;
      add(placement, *node);
    }
  }

  /// Moves a standby out of a shared rack, or to a node with clearly fewer. A move costs a whole restore, so
  /// a difference of one does not count.
  bool improve(std::size_t task, Placement& placement) {
    bool moved = false;
    for (std::size_t turn = 0; turn < placement.standbys.size(); ++turn) {
      const std::size_t old = placement.standbys.front();
      placement.standbys.erase(placement.standbys.begin());
      --counts_[old];
      const std::size_t best = *best_node(task, placement, [](std::size_t) { return false; });
      const bool better =
          std::tuple{shares_rack(placement, best), marginal_load(counts_[best] + 2, nodes_[best])} <
          std::tuple{shares_rack(placement, old), marginal_load(counts_[old] + 1, nodes_[old])};
      add(placement, better ? best : old);
      moved = moved || better;
    }
    return moved;
  }

 private:
  [[nodiscard]] bool is_warm(std::size_t task, std::size_t node) const {
    return std::ranges::find(tasks_[task].warm, node) != tasks_[task].warm.end();
  }

  [[nodiscard]] bool allows(std::size_t task, const Placement& placement, std::size_t node) const {
    return nodes_[node].generation >= tasks_[task].generation && placement.active != node &&
           !std::ranges::contains(placement.standbys, node);
  }

  [[nodiscard]] bool shares_rack(const Placement& placement, std::size_t node) const {
    const auto beside = [&](std::size_t other) { return racks_[other] == racks_[node]; };
    return beside(*placement.active) || std::ranges::any_of(placement.standbys, beside);
  }

  template <class Dislike>
  [[nodiscard]] std::optional<std::size_t> best_node(std::size_t task, const Placement& placement,
                                                     Dislike dislike) const {
    std::optional<std::size_t> best;
    std::tuple<bool, bool, double> best_rank;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (!allows(task, placement, node)) continue;
      const std::tuple rank{shares_rack(placement, node), dislike(node),
                            marginal_load(counts_[node] + 1, nodes_[node])};
      if (best && rank >= best_rank) continue;
      best = node;
      best_rank = rank;
    }
    return best;
  }

  void add(Placement& placement, std::size_t node) {
    placement.standbys.push_back(node);
    ++counts_[node];
  }

  std::span<const Candidate> nodes_;
  std::span<const TaskToPlace> tasks_;
  std::vector<std::size_t> racks_;
  std::vector<std::size_t> counts_;
};

}  // namespace

void assign_standbys(std::span<const Candidate> nodes, std::span<const TaskToPlace> tasks, std::size_t wanted,
                     std::span<Placement> placements) {
  std::vector<std::size_t> stateful;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    if (tasks[task].stateful && placements[task].active) stateful.push_back(task);
  }
  StandbyAssigner assigner{nodes, tasks};
  for (const std::size_t task : stateful) assigner.keep(task, placements[task], wanted);
  for (const std::size_t task : stateful) assigner.fill(task, placements[task], wanted);
  for (bool moved = true; moved;) {
    moved = false;
    for (const std::size_t task : stateful) moved = assigner.improve(task, placements[task]) || moved;
  }
}

}  // namespace millrace::detail
