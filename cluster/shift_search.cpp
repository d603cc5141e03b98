#include "millrace/cluster/shift_search.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <tuple>

#include "millrace/cluster/standby_assignment.hpp"

namespace millrace::detail {
namespace {

constexpr std::int64_t unreached = INT64_MAX;
constexpr std::size_t no_stage = SIZE_MAX;

/// The cheapest known way to pass a task to a node, and its last step.
struct Route {
  std::int64_t cost = unreached;
  Shift last{no_stage};
};

// State only breaks ties between equal numbers of moves.
std::int64_t cost_of_move(const StageQuotas& stage) { return stage.stateful ? 1001 : 1000; }

// A task that is moving anyway is redirected for nothing, and a node that lost one takes it back for nothing.
bool extend_through(const StageQuotas& stage, std::size_t number, std::span<Route> routes) {
  Route cheapest;
  for (std::size_t node = 0; node < routes.size(); ++node) {
    const Quota& quota = stage.quotas[node];
    if (routes[node].cost == unreached || quota.count <= quota.least) continue;
    const std::int64_t cost = routes[node].cost - (quota.count > quota.before ? cost_of_move(stage) : 0);
    if (cost < cheapest.cost) cheapest = {cost, {number, node}};
  }
  if (cheapest.cost == unreached) return false;
  bool extended = false;
  for (std::size_t node = 0; node < routes.size(); ++node) {
    const Quota& quota = stage.quotas[node];
    const std::int64_t cost = cheapest.cost + (quota.count < quota.before ? 0 : cost_of_move(stage));
    if (quota.count >= quota.most || cost >= routes[node].cost) continue;
    routes[node] = {cost, {number, cheapest.last.from, node}};
    extended = true;
  }
  return extended;
}

// Bellman and Ford's search, since undoing a move has a negative cost.
void extend(std::span<const StageQuotas> stages, std::span<Route> routes) {
  for (bool extended = true; extended;) {
    extended = false;
    for (std::size_t number = 0; number < stages.size(); ++number)
      extended = (!stages[number].pinned && extend_through(stages[number], number, routes)) || extended;
  }
}

}  // namespace

std::vector<Shift> find_shifts(std::span<const Candidate> nodes, std::span<const std::size_t> totals,
                               std::span<const StageQuotas> stages) {
  const auto load_of_last = [&](std::size_t node) { return marginal_load(totals[node], nodes[node]); };
  const auto load_of_next = [&](std::size_t node) { return marginal_load(totals[node] + 1, nodes[node]); };
  std::set<double, std::greater<>> levels;
  for (std::size_t node = 0; node < nodes.size(); ++node) levels.insert(load_of_last(node));

  for (const double level : levels) {
    std::vector<Route> routes(nodes.size());
    std::vector<std::size_t> receivers;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (load_of_last(node) == level) routes[node].cost = 0;
      if (load_of_next(node) <= level) receivers.push_back(node);
    }
    if (receivers.empty()) break;
    extend(stages, routes);
    std::erase_if(receivers, [&](std::size_t node) {
      return routes[node].cost >= (load_of_next(node) < level ? unreached : 0);
    });
    if (receivers.empty()) continue;

    const auto rank = [&](std::size_t node) { return std::tuple{routes[node].cost, load_of_next(node)}; };
    std::vector<Shift> chain;
    for (Shift shift = routes[*std::ranges::min_element(receivers, {}, rank)].last; shift.stage != no_stage;
         shift = routes[shift.from].last)
      chain.push_back(shift);
    return chain;
  }
  return {};
}

}  // namespace millrace::detail
