#include "millrace/cluster/assignment.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "millrace/cluster/shift_search.hpp"
#include "millrace/cluster/standby_assignment.hpp"

namespace millrace::detail {
namespace {

class ActiveAssigner {
 public:
  ActiveAssigner(std::span<const Candidate> nodes, std::span<const TaskToPlace> tasks)
      : nodes_(nodes), tasks_(tasks), placements_(tasks.size()), held_(nodes.size()) {
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      stages_.resize(std::max(stages_.size(), tasks[task].stage + 1));
      stages_[tasks[task].stage].tasks.push_back(task);
    }
    shares_.resize(stages_.size());
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) set_quotas(stages_[stage], shares_[stage]);
  }

  std::vector<Placement> run() {
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
      const auto& node = tasks_[task].current.active;
      if (!node || !allows(task, *node)) continue;
      put(task, *node);
      ++stages_[tasks_[task].stage].quotas[*node].before;
    }
    for (Stage& stage : stages_) shed_surplus(stage);
    for (Stage& stage : stages_) {
      make_up_for_deficit(stage);
      place_the_rest(stage);
    }
    while (even_out_totals()) {
    }
    return std::move(placements_);
  }

 private:
  struct Stage {
    std::vector<std::size_t> tasks;
    /// In `shares_`.
    std::span<Quota> quotas;
    std::size_t unplaced = 0;
    /// What the nodes lack of their `least`.
    std::size_t deficit = 0;
  };

  void set_quotas(Stage& stage, StageQuotas& shares) {
    std::uint64_t generation = UINT64_MAX;
    for (const std::size_t task : stage.tasks) generation = std::min(generation, tasks_[task].generation);
    const auto weight = [&](const Candidate& node) {
      return node.generation >= generation ? node.capacity : 0;
    };
    std::size_t total = 0;
    for (const Candidate& node : nodes_) total += weight(node);
    total = std::max<std::size_t>(total, 1);
    for (const Candidate& node : nodes_) {
      const std::size_t share = stage.tasks.size() * weight(node);
      shares.quotas.push_back({share / total, (share + total - 1) / total});
      stage.deficit += share / total;
    }
    stage.quotas = shares.quotas;
    stage.unplaced = stage.tasks.size();
    for (const std::size_t task : stage.tasks) {
      shares.stateful = tasks_[task].stateful;
      for (std::size_t node = 0; node < nodes_.size(); ++node)
        shares.pinned = shares.pinned || (stage.quotas[node].most > 0 && !allows(task, node));
    }
  }

  [[nodiscard]] bool allows(std::size_t task, std::size_t node) const {
    return nodes_[node].generation >= tasks_[task].generation && tasks_[task].avoid != node;
  }

  [[nodiscard]] bool is_warm(std::size_t task, std::size_t node) const {
    return std::ranges::find(tasks_[task].warm, node) != tasks_[task].warm.end();
  }

  [[nodiscard]] double cost_of_next(std::size_t node) const {
    return marginal_load(held_[node].size() + 1, nodes_[node]);
  }
  [[nodiscard]] double cost_of_last(std::size_t node) const {
    return marginal_load(held_[node].size(), nodes_[node]);
  }

  void put(std::size_t task, std::size_t node) {
    Stage& stage = stages_[tasks_[task].stage];
    Quota& quota = stage.quotas[node];
    if (quota.count++ < quota.least) --stage.deficit;
    --stage.unplaced;
    placements_[task].active = node;
    held_[node].push_back(task);
  }

  void take(std::size_t task) {
    const std::size_t node = *std::exchange(placements_[task].active, std::nullopt);
    Stage& stage = stages_[tasks_[task].stage];
    Quota& quota = stage.quotas[node];
    if (--quota.count < quota.least) ++stage.deficit;
    ++stage.unplaced;
    std::erase(held_[node], task);
  }

  /// Takes the node's task of this stage that is cheapest to move.
  void take_one(const Stage& stage, std::size_t node) {
    const auto reluctance = [&](std::size_t task) {
      const bool wanted = std::ranges::any_of(tasks_[task].warm, [&](std::size_t other) {
        return stage.quotas[other].count < stage.quotas[other].most && other != node;
      });
      return std::tuple{&stages_[tasks_[task].stage] != &stage, tasks_[task].generation, is_warm(task, node),
                        !wanted};
    };
    take(*std::ranges::min_element(held_[node], {}, reluctance));
  }

  void shed_surplus(Stage& stage) {
    // A node that holds thousands of tasks sheds in one pass; only the last few are chosen with care.
    constexpr std::size_t with_care = 8;
    for (const std::size_t task : stage.tasks) {
      const auto node = placements_[task].active;
      if (node && stage.quotas[*node].count > stage.quotas[*node].most + with_care) take(task);
    }
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      while (stage.quotas[node].count > stage.quotas[node].most) take_one(stage, node);
    }
  }

  void make_up_for_deficit(Stage& stage) {
    while (stage.unplaced < stage.deficit) {
      std::optional<std::size_t> donor;
      for (std::size_t node = 0; node < nodes_.size(); ++node) {
        if (stage.quotas[node].count <= stage.quotas[node].least) continue;
        if (!donor || cost_of_last(node) > cost_of_last(*donor)) donor = node;
      }
      take_one(stage, *donor);
    }
  }

  static bool has_room(const Stage& stage, std::size_t node) {
    const Quota& quota = stage.quotas[node];
    return quota.count < (stage.unplaced > stage.deficit ? quota.most : quota.least);
  }

  [[nodiscard]] std::optional<std::size_t> best_node(const Stage& stage, std::size_t task) const {
    std::optional<std::size_t> best;
    std::tuple<bool, bool, bool, double> best_rank;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].generation < tasks_[task].generation) continue;
      const bool room = has_room(stage, node);
      const bool preferred = room ? is_warm(task, node) : tasks_[task].current.active == node;
      const std::tuple rank{tasks_[task].avoid == node, !room, !preferred, cost_of_next(node)};
      if (best && rank >= best_rank) continue;
      best = node;
      best_rank = rank;
    }
    return best;
  }

  void place_the_rest(Stage& stage) {
    // Tasks with a warm node choose first, before others take its room.
    for (const bool only_warm : {true, false}) {
      for (const std::size_t task : stage.tasks) {
        if (placements_[task].active || (only_warm && tasks_[task].warm.empty())) continue;
        const auto node = best_node(stage, task);
        if (node && (!only_warm || is_warm(task, *node))) put(task, *node);
      }
    }
  }

  // If a task of the stage is leaving the receiver, that one stays, and the donor's goes in its place.
  void apply(const Shift& shift) {
    const auto reluctance = [&](std::size_t task) {
      return std::tuple{tasks_[task].stage != shift.stage, tasks_[task].current.active != shift.to,
                        tasks_[task].current.active == shift.from, !is_warm(task, shift.to)};
    };
    const std::size_t given = *std::ranges::min_element(held_[shift.from], {}, reluctance);
    take(given);
    for (const std::size_t task : stages_[shift.stage].tasks) {
      const auto elsewhere = placements_[task].active;
      if (tasks_[given].current.active == shift.to || tasks_[task].current.active != shift.to || !elsewhere ||
          elsewhere == shift.to)
        continue;
      take(task);
      put(task, shift.to);
      return put(given, *elsewhere);
    }
    put(given, shift.to);
  }

  bool even_out_totals() {
    std::vector<std::size_t> totals(nodes_.size());
    std::ranges::transform(held_, totals.begin(), std::ranges::size);
    const std::vector<Shift> shifts = find_shifts(nodes_, totals, shares_);
    for (const Shift& shift : shifts) apply(shift);
    return !shifts.empty();
  }

  std::span<const Candidate> nodes_;
  std::span<const TaskToPlace> tasks_;
  std::vector<Placement> placements_;
  std::vector<Stage> stages_;
  std::vector<StageQuotas> shares_;
  /// The tasks of each node.
  std::vector<std::vector<std::size_t>> held_;
};

}  // namespace

std::vector<Placement> assign(std::span<const Candidate> nodes, std::span<const TaskToPlace> tasks,
                              std::size_t standbys) {
  std::vector<Placement> placements = ActiveAssigner{nodes, tasks}.run();
  assign_standbys(nodes, tasks, standbys, placements);
  return placements;
}

}  // namespace millrace::detail
