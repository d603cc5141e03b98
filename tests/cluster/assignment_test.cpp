#include "millrace/cluster/assignment.hpp"

#include <boost/test/unit_test.hpp>
#include <map>
#include <numeric>
#include <random>
#include <set>

#include "millrace/cluster/decider.hpp"
#include "millrace/cluster/supervision.hpp"

using namespace millrace::detail;

namespace {

constexpr int rounds = 400;

struct Problem {
  Problem(int seed, bool equal_capacities) : random(seed) {
    nodes.resize(1 + random() % 9);
    for (Candidate& node : nodes) node.capacity = equal_capacities ? 2 : 1 + random() % 8;
    for (std::size_t stage = random() % 6 + 1; stage-- > 0;)
      tasks.insert(tasks.end(), 1 + random() % 20,
                   TaskToPlace{.stage = stage, .stateful = random() % 2 == 0});
  }

  /// Makes the result the current placement, and returns how many tasks moved.
  std::size_t solve(std::size_t standbys = 1) {
    const std::vector<Placement> placements = assign(nodes, tasks, standbys);
    std::size_t moves = 0;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      moves += tasks[index].current.active != placements[index].active ? 1 : 0;
      tasks[index].current = placements[index];
    }
    return moves;
  }

  void scatter() {
    for (TaskToPlace& task : tasks) task.current.active = random() % (1 + random() % nodes.size());
  }

  void remove_last_node() {
    nodes.pop_back();
    for (TaskToPlace& task : tasks) {
      if (task.current.active == nodes.size()) task.current.active.reset();
      std::erase(task.current.standbys, nodes.size());
      task.warm = task.current.standbys;
    }
  }

  /// The furthest that any node is from its share, of one stage or of all tasks.
  [[nodiscard]] double worst_gap(bool by_stage) const {
    double capacity = 0;
    for (const Candidate& node : nodes) capacity += node.capacity;
    std::map<std::pair<std::size_t, std::size_t>, double> gaps;
    for (const TaskToPlace& task : tasks) {
      const std::size_t group = by_stage ? task.stage : 0;
      gaps[{group, task.current.active.value()}] += 1;
      for (std::size_t node = 0; node < nodes.size(); ++node)
        gaps[{group, node}] -= nodes[node].capacity / capacity;
    }
    double worst = 0;
    for (const auto& [where, gap] : gaps) worst = std::max(worst, std::abs(gap));
    return worst;
  }

  using Steps = std::vector<std::tuple<std::size_t, std::size_t, int>>;

  static bool has_negative_ring(const Steps& steps, std::size_t places) {
    std::vector<int> costs(places);
    std::vector<int> last_costs;
    for (std::size_t round = 0; round <= costs.size(); ++round) {
      last_costs = costs;
      for (const auto& [from, to, cost] : steps) costs[to] = std::min(costs[to], costs[from] + cost);
    }
    return costs != last_costs;
  }

  /// Whether fewer moves from `earlier` would have given equal nodes their shares of every stage and of all.
  /// That is so if tasks can be passed round a ring, of nodes and stages, at a negative cost in moves.
  [[nodiscard]] bool wasted_a_move(const std::vector<TaskToPlace>& earlier) const {
    // The last row stands for the totals, which change against the direction of the ring.
    const std::size_t count = nodes.size();
    const std::size_t totals = tasks.front().stage + 1;
    std::vector now(totals + 1, std::vector<int>(count + 1));
    auto before = now;
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      for (const std::size_t row : {tasks[index].stage, totals}) {
        ++now[row][tasks[index].current.active.value_or(count)];
        ++before[row][earlier[index].current.active.value_or(count)];
      }
    }
    Steps steps;
    for (std::size_t row = 0; row <= totals; ++row) {
      const double share = std::reduce(now[row].begin(), now[row].end(), 0.0) / static_cast<double>(count);
      for (std::size_t node = 0; node < count; ++node) {
        const int has = now[row][node];
        const int gained = has - before[row][node];
        const bool is_stage = row != totals;
        if (is_stage ? has > share : has < share)
          steps.emplace_back(node, count + row, -static_cast<int>(is_stage && gained > 0));
        if (is_stage ? has < share : has > share)
          steps.emplace_back(count + row, node, static_cast<int>(is_stage && gained >= 0));
      }
    }
    return has_negative_ring(steps, count + totals + 1);
  }

  /// How many tasks the nodes have of each stage beyond those that they had.
  [[nodiscard]] std::size_t gains_since(const std::vector<TaskToPlace>& earlier) const {
    std::map<std::pair<std::size_t, std::optional<std::size_t>>, int> gains;
    for (const TaskToPlace& task : tasks) ++gains[{task.stage, task.current.active}];
    for (const TaskToPlace& task : earlier) --gains[{task.stage, task.current.active}];
    std::size_t sum = 0;
    for (const auto& [where, gain] : gains) sum += std::max(gain, 0);
    return sum;
  }

  std::mt19937 random;
  std::vector<Candidate> nodes;
  std::vector<TaskToPlace> tasks;
};

millrace::wire::Failure failure_at(std::int64_t offset) {
  millrace::wire::Failure failure;
  failure.mutable_record()->set_offset(offset);
  return failure;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(decisions)

BOOST_AUTO_TEST_CASE(each_node_gets_its_share_of_every_stage_and_of_all) {
  for (int seed = 0; seed < rounds; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    const bool equal = seed % 2 == 0;
    Problem problem{seed, equal};
    if (seed % 3 == 0) problem.scatter();
    problem.solve();
    BOOST_REQUIRE_LT(problem.worst_gap(true), 0.999);
    BOOST_REQUIRE_LT(problem.worst_gap(false), equal ? 0.999 : 2.0);
  }
}

BOOST_AUTO_TEST_CASE(a_settled_assignment_stays) {
  for (int seed = 0; seed < rounds; ++seed) {
    Problem problem{seed, seed % 2 == 0};
    for (Candidate& node : problem.nodes) node.rack = std::string(problem.random() % 3, 'r');
    problem.scatter();
    problem.solve(2);
    const std::vector<Placement> again = assign(problem.nodes, problem.tasks, 2);
    BOOST_REQUIRE_MESSAGE(std::ranges::equal(again, problem.tasks, {}, {}, &TaskToPlace::current),
                          "seed " << seed);
  }
}

// Those are mostly a newcomer's or a leaver's, but a node that must give up one stage's task may need
// another.
BOOST_AUTO_TEST_CASE(only_the_tasks_that_must_move_do_so) {
  for (int seed = 0; seed < 10 * rounds; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Problem problem{seed, true};
    const auto check = [&] {
      const std::vector<TaskToPlace> earlier = problem.tasks;
      const std::size_t moves = problem.solve();
      BOOST_REQUIRE_EQUAL(moves, problem.gains_since(earlier));
      BOOST_REQUIRE_LT(std::max(problem.worst_gap(true), problem.worst_gap(false)), 0.999);
      BOOST_REQUIRE(!problem.wasted_a_move(earlier));
    };
    problem.solve();
    problem.nodes.push_back({.capacity = 2});
    check();
    problem.remove_last_node();
    check();
  }
}

BOOST_AUTO_TEST_CASE(a_task_goes_where_its_state_is) {
  const std::vector<Candidate> nodes(4);
  std::vector<TaskToPlace> tasks(8, {.stateful = true});
  for (std::size_t index = 0; index < tasks.size(); ++index) tasks[index].warm = {3 - index / 2};
  const std::vector<Placement> placements = assign(nodes, tasks, 0);
  for (std::size_t index = 0; index < tasks.size(); ++index)
    BOOST_TEST(placements[index].active.value() == 3 - index / 2);
}

BOOST_AUTO_TEST_CASE(standbys_stand_apart) {
  for (int seed = 0; seed < rounds; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Problem problem{seed, false};
    problem.solve(2);
    std::set<std::string> all_racks;
    for (Candidate& node : problem.nodes) all_racks.insert(node.rack = std::to_string(problem.random() % 3));
    problem.solve(2);
    for (const TaskToPlace& task : problem.tasks) {
      std::set<std::size_t> holders{task.current.standbys.begin(), task.current.standbys.end()};
      BOOST_REQUIRE(holders.insert(*task.current.active).second);
      BOOST_REQUIRE_EQUAL(holders.size(), task.stateful ? std::min<std::size_t>(3, problem.nodes.size()) : 1);
      std::set<std::string> racks;
      for (const std::size_t node : holders) racks.insert(problem.nodes[node].rack);
      BOOST_REQUIRE_EQUAL(racks.size(), std::min(holders.size(), all_racks.size()));
    }
  }
}

BOOST_AUTO_TEST_CASE(old_and_avoided_nodes_are_passed_over) {
  const std::vector<Candidate> nodes{{.generation = 1}, {.generation = 2}};
  const std::vector<TaskToPlace> tasks{{.generation = 2, .current = {0}},
                                       {.generation = 3},
                                       {.current = {0}, .avoid = 0},
                                       {.generation = 2, .current = {1}, .avoid = 1}};
  BOOST_TEST((assign(nodes, tasks, 0) == std::vector<Placement>{{1}, {}, {1}, {1}}));
}

BOOST_AUTO_TEST_CASE(a_released_task_whose_heir_leaves_too_goes_back_until_another_is_warm) {
  ControlState state;
  state.manifest.set_generation(1);
  auto& stage = *state.manifest.add_stages();
  stage.set_name("stage");
  stage.set_tasks(1);
  stage.add_stores("store");
  Decider decider{state, {}, Micros{0}};
  std::map<std::string, millrace::wire::Report> reports;
  const auto send = [&](const std::string& id) {
    millrace::wire::Report& report = reports[id];
    report.set_sequence(report.sequence() + 1);
    report.set_joining(true);
    report.set_has_positions(true);
    report.mutable_member()->set_id(id);
    report.mutable_member()->set_generation(1);
    report.mutable_member()->mutable_node()->set_process(id);
    decider.hear(report, Micros{0});
    decider.decide(Micros{0});
    return decider.state().tasks.at("stage/0");
  };
  reports["heir"].add_warm("stage/0");
  for (const char* id : {"owner", "heir", "cold"}) send(id);
  reports["owner"].mutable_member()->set_leaving(true);
  BOOST_REQUIRE(send("owner").releasing());
  reports["heir"].mutable_member()->set_leaving(true);
  BOOST_TEST(send("heir").target() == "cold");

  auto& ended = *reports["owner"].add_ended();
  ended.set_task("stage/0");
  ended.set_grant(1);
  const auto returned = send("owner");
  BOOST_TEST((returned.owner() == "owner" && returned.grant() == 2 && !returned.releasing()));
  // It ends the task unasked once its time to drain is up.
  ended.set_grant(2);
  BOOST_TEST(send("owner").owner() == "cold");
}

BOOST_AUTO_TEST_CASE(only_failures_in_a_row_at_one_place_halt) {
  const auto halts = [](const std::function<millrace::wire::Failure(int)>& failure_number) {
    millrace::wire::TaskEntry task;
    int count = 0;
    while (count < 100 && !task.halted()) record_failure(task, failure_number(count++), {});
    return task.halted() ? count : 0;
  };
  BOOST_TEST(halts([](int) { return failure_at(7); }) == 5);
  BOOST_TEST(halts([](int number) { return failure_at(number / 4); }) == 0);
  BOOST_TEST(halts([](int) {
               auto failure = failure_at(7);
               failure.set_transient(true);
               return failure;
             }) == 0);
  BOOST_TEST(halts([](int) { return millrace::wire::Failure{}; }) == 5);
  BOOST_TEST(halts([](int number) {
               millrace::wire::Failure failure;
               failure.set_progress(number);
               return failure;
             }) == 0);
}

BOOST_AUTO_TEST_SUITE_END()
