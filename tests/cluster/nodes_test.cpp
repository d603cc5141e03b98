// Several nodes of one application.
#include <atomic>
#include <csignal>
#include <format>
#include <thread>

#include "millrace/runtime/log/embedded/lock_file.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/cluster/rig/workload.hpp"

using namespace millrace;
using namespace rig;
using namespace std::chrono_literals;
using std::string;

namespace {

string describe(const Status& status) {
  string text = std::format("{} nodes\n", status.nodes.size());
  for (const TaskStatus& task : status.tasks) {
    text += std::format("{} on '{}' in state {}, moving to '{}', with a standby lag of {}\n", task.name,
                        task.owner, std::to_underlying(task.state), task.moving_to, task.standby_lag);
  }
  return text;
}

struct Nodes : Rig {
  /// Waits until every task runs where it belongs, on so many nodes, and returns the tasks.
  static std::vector<TaskStatus> settled(Node& node, std::size_t nodes) {
    Status status;
    const bool has_settled = eventually([&] {
      status = node.status();
      return status.nodes.size() == nodes && std::ranges::all_of(status.tasks, [](const TaskStatus& task) {
               return task.state == TaskState::running && task.moving_to.empty() && task.standby_lag == 0;
             });
    });
    BOOST_REQUIRE_MESSAGE(has_settled, "not settled on " << nodes << " nodes:\n" << describe(status));
    return status.tasks;
  }

  std::unique_ptr<rig::Process> join(const string& job, const string& name) const {
    auto process = launch(job, name);
    BOOST_REQUIRE_MESSAGE(eventually([&] { return contains(process->errors(), "tasks are running"); }),
                          process->errors());
    return process;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(nodes, Nodes)

BOOST_AUTO_TEST_CASE(nodes_take_their_share_and_give_it_back) {
  Workload workload{*this, 3, 1000};
  const Topology topology = words_and_regions(id);
  auto a = start(topology, "a");
  auto b = start(topology, "b");
  const auto before = settled(*a, 2);
  const auto c = start(topology, "c");
  const auto after = settled(*c, 3);
  BOOST_TEST(std::ranges::count(after, "c", &TaskStatus::owner) == 3);
  for (std::size_t index = 0; index < after.size(); ++index) {
    BOOST_TEST(after[index].starts == before[index].starts + (after[index].owner == "c" ? 1 : 0));
    BOOST_TEST(after[index].standbys.size() == (after[index].name.starts_with(topic("in")) ? 0U : 1U));
  }

  // A count never goes back, and a read never fails, while the coordinator and then the next one leave.
  std::atomic<bool> moving = true;
  std::thread leaver{[&] {
    a.reset();
    b.reset();
    moving = false;
  }};
  const auto counts = c->store<string, std::int64_t>("counts");
  for (std::int64_t last = 0; moving;) {
    const std::int64_t count = counts.get("u1").value_or(0);
    BOOST_TEST(std::exchange(last, count) <= count);
  }
  leaver.join();
  settled(*c, 1);
  BOOST_TEST(workload.finish() == "");
  BOOST_TEST(said("fenced") == 0U);
}

BOOST_AUTO_TEST_CASE(every_kind_of_query_is_answered_from_any_node_and_from_standbys) {
  const auto a = start(timelines(id), "a");
  const auto b = start(timelines(id), "b");
  constexpr int keys = 3000;
  std::vector<Record<string, string>> records;
  for (const Timestamp time : {1000, 1500, 20'000}) {
    for (int key = 0; key < keys; ++key)
      records.push_back({"k" + std::to_string(key), std::to_string(time) + string(400, '.'), time});
  }
  a->write_all(topic("in"), records);
  b->wait_until_idle();

  const auto check = [&](Node& node, const FromStandby& standby) {
    const auto latest = node.store<string, string>("latest", standby);
    BOOST_TEST(latest.all().size() == std::size_t{keys});
    BOOST_TEST(latest.prefix("k299").size() == 11U);
    BOOST_TEST(latest.range("k10", "k11", {.reverse = true, .limit = 2}).at(1).first == "k1099");
    for (const string key : {"k0", "k1", "k2", "k3"}) {
      BOOST_TEST(latest.get(key).value().starts_with("20000"));
      BOOST_TEST(
          (node.window_store<string, std::int64_t>("windows", standby).fetch(key, {0, 5000}).at(0).second ==
           2));
      BOOST_TEST((node.session_store<string, std::int64_t>("sessions", standby).fetch(key).size() == 2U));
      BOOST_TEST((node.versioned_store<string, string>("versions", standby)
                      .get(key, 1700)
                      .value()
                      .value.starts_with("1500")));
    }
  };
  check(*a, {});
  check(*b, {});
  // A standby that is complete as of a time after the last commit holds everything.
  const auto idle_since = std::chrono::steady_clock::now();
  BOOST_REQUIRE(eventually([&] {
    const auto idle_for = std::chrono::steady_clock::now() - idle_since;
    int complete = 0;
    const auto note = [&](const Staleness& staleness) {
      complete += staleness.age > 0ms && staleness.age < idle_for ? 1 : 0;
    };
    static_cast<void>(a->store<string, string>("latest", note).prefix("none"));
    return complete == 2;
  }));
  check(*a, [](const Staleness& staleness) { BOOST_TEST(staleness.offsets == 0); });
}

BOOST_AUTO_TEST_CASE(a_task_that_keeps_failing_on_one_node_is_tried_on_another) {
  const auto sick =
      start(tally(id, {[](const string&) { throw std::runtime_error{"this node lacks a file"}; }}), "sick");
  const auto sound = start(tally(id), "sound");
  produce("in", numbered(0, 100));
  sound->wait_until_idle();
  BOOST_TEST(said("lacks a file") >= 3U);
  BOOST_TEST((read("out") == sorted(numbered(0, 100))));
}

// MILLRACE_TEST_BUSY_SECONDS, such as 60, makes it busy for longer.
BOOST_AUTO_TEST_CASE(a_busy_node_is_not_replaced) {
  const char* given = std::getenv("MILLRACE_TEST_BUSY_SECONDS");
  const std::chrono::seconds busy{given != nullptr ? std::stoi(given) : 7};
  const Topology slow = tally(id, {[busy](const string& value) {
                                if (value == "v0" || value == "v1" || value == "v2" || value == "v3")
                                  std::this_thread::sleep_for(value == "v0" ? busy : 1s);
                              }});
  const auto a = start(slow, "a");
  const auto b = start(slow, "b");
  const auto before = settled(*a, 2);
  produce("in", numbered(0, 100));
  a->wait_until_idle();
  BOOST_TEST(std::ranges::equal(before, settled(*a, 2), {}, &TaskStatus::starts, &TaskStatus::starts));
  BOOST_TEST(total(*b) == 100);
}

BOOST_AUTO_TEST_CASE(compatible_plans_run_together_and_others_are_refused) {
  auto old_node = start(tally(id), "old");
  produce("in", numbered(0, 50));
  old_node->wait_until_idle();
  const auto new_node = start(tally(id, {.extra_filter = true, .by_value = true}), "new");
  const auto before = settled(*new_node, 2);
  BOOST_TEST(std::ranges::count(before, "old", &TaskStatus::owner) == 1);

  BOOST_TEST(mentions(error_of([&] { start(tally(id, {.last_value = true}), "odd"); }), {"does not fit"}));
  produce("in", numbered(50, 100));
  new_node->wait_until_idle();
  BOOST_TEST(std::ranges::equal(before, settled(*new_node, 2), {}, &TaskStatus::starts, &TaskStatus::starts));
  old_node.reset();
  BOOST_TEST(total(*new_node) == 100);
  BOOST_TEST((read("out") == sorted(numbered(0, 100))));
}

BOOST_AUTO_TEST_CASE(state_is_not_deleted_under_a_running_node) {
  const auto a = start(tally(id), "a");
  produce("in", numbered(0, 10));
  BOOST_TEST(mentions(error_of([&] { reset_application(tally(id), settings("b")); }), {"runs, on a"}));
  BOOST_TEST(total(*a) == 10);
}

BOOST_AUTO_TEST_CASE(killed_and_frozen_nodes_are_replaced) {
  Workload workload{*this, 3, 500};
  auto coordinator = join("words", "a");
  const auto sleeper = join("words", "b");
  const auto watcher = start(words_and_regions(id), "c");
  settled(*watcher, 3);
  coordinator.reset();
  settled(*watcher, 2);
  {
    // A process that is frozen with the embedded log's lock would hold up all others.
    detail::LockFile writing{folder / "log.sqlite-lock"};
    const std::scoped_lock between_writes{writing};
    sleeper->freeze();
  }
  settled(*watcher, 1);
  sleeper->signal(SIGCONT);
  const auto tasks = settled(*watcher, 2);
  BOOST_TEST(std::ranges::count(tasks, "b", &TaskStatus::owner) >= 4);
  BOOST_TEST(workload.finish() == "");
}

BOOST_AUTO_TEST_CASE(a_record_that_crashes_the_process_halts_only_its_task) {
  for (const string poison : {"abort", "overflow"}) {
    Nodes fresh;
    fresh.create("in");
    fresh.create("out");
    string other = "k1";
    while (partition_for(other, 2) == partition_for("k0", 2)) other += "1";
    fresh.produce("in", {{"k0", "before"}, {"k0", poison}, {"k0", "after"}});
    for (int death = 0; death < 3; ++death) {
      const auto victim = fresh.launch("tally", "n" + std::to_string(death));
      BOOST_TEST(victim->wait() == 128 + (poison == "abort" ? SIGABRT : SIGSEGV));
    }
    const auto survivor = fresh.join("tally", "survivor");
    fresh.produce("in", {{other, "goes on"}});
    BOOST_TEST(eventually([&] { return fresh.read("out") == Pairs{{"k0", "before"}, {other, "goes on"}}; }));
    BOOST_TEST(mentions(survivor->errors(), {"is halted", "'inspect'", "offset 1", "crashed the process"}));

    // This program is another build, and does not crash.
    fresh.start(tally(fresh.id), "mended");
    BOOST_TEST(
        eventually([&] { return fresh.read("out").size() == 4 || survivor->exit_code().has_value(); }));
  }
}

BOOST_AUTO_TEST_SUITE_END()
