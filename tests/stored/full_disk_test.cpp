#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <future>
#include <optional>

#include "tests/cluster/checks.hpp"
#include "tests/state/file_limit.hpp"

using namespace millrace;
using namespace rig;
using std::string;

namespace {

namespace fs = std::filesystem;

const char* small_disk() { return std::getenv("MILLRACE_TEST_SMALL_DISK"); }

boost::test_tools::assertion_result has_small_disk(boost::unit_test::test_unit_id /*test*/) {
  return small_disk() != nullptr;
}

/// Fills the small disk if there is one, and otherwise lets this process write no file at all.
class NoRoom {
 public:
  NoRoom() {
    if (small_disk() == nullptr) {
      limit_.emplace(0);
      return;
    }
    const string block(4096, '.');
    for (std::ofstream file{ballast()}; file << block << std::flush;) {
    }
  }
  NoRoom(const NoRoom&) = delete;
  NoRoom& operator=(const NoRoom&) = delete;

  ~NoRoom() {
    if (small_disk() != nullptr) fs::remove(ballast());
  }

 private:
  static fs::path ballast() { return fs::path{small_disk()} / "ballast"; }

  std::optional<detail::FileLimit> limit_;
};

/// More than a node with the least memory can hold back from its disk.
Pairs large_rows() {
  Pairs rows;
  for (int key = 0; key < 300; ++key)
    rows.emplace_back(std::to_string(key), string(20'000, 'a' + (key % 26)));
  return sorted(rows);
}

struct FullDisk : Rig {
  ~FullDisk() {
    if (small_disk() != nullptr) fs::remove_all(fs::path{small_disk()} / id);
  }

  Settings on_small_disk() {
    Settings chosen = settings();
    chosen.memory = 16 << 20;
    if (small_disk() != nullptr) chosen.state_dir = fs::path{small_disk()} / id;
    return chosen;
  }

  /// The disk is full from before the first record is processed until the node has said `complaint` often
  /// enough to have halted a task.
  void run_through_it(const Settings& chosen, const string& complaint) {
    const Pairs rows = large_rows();
    std::promise<void> filled;
    Node node{tally(id, {.hook = [gate = filled.get_future().share()](const string&) { gate.wait(); },
                         .last_value = true}),
              chosen};
    node.start();
    std::vector<Record<string, string>> records;
    for (const auto& [key, value] : rows) records.push_back({key, value});
    node.write_all(topic("in"), records);
    {
      const NoRoom no_room;
      filled.set_value();
      BOOST_TEST(eventually([&] { return said(complaint) >= complaints; }));
    }
    Pairs heard;
    BOOST_TEST(eventually([&] { return error_of([&] { node.wait_until_idle(); }).empty(); }));
    BOOST_CHECK(sorted(node.store<string, string>("tallies").all()) == rows);
    node.subscribe<string, string>(
        topic("out"), [&](Record<string, string> record) { heard.emplace_back(*record.key, *record.value); },
        From::beginning);
    node.wait_until_idle();
    node.stop();
    BOOST_CHECK(sorted(heard) == rows);
    BOOST_TEST(said("halted") + said("damaged") == 0U);
  }

  std::size_t complaints = 2;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(full_disk, FullDisk)

BOOST_AUTO_TEST_CASE(work_goes_on_once_the_embedded_log_has_room) {
  Settings chosen = on_small_disk();
  chosen.data_dir = chosen.state_dir;
  run_through_it(chosen, small_disk() != nullptr ? "disk is full" : "disk I/O error");
}

BOOST_AUTO_TEST_CASE(work_goes_on_once_the_state_has_room, *boost::unit_test::precondition(has_small_disk)) {
  complaints = 14;
  run_through_it(on_small_disk(), "its disk is full");
}

BOOST_AUTO_TEST_CASE(a_node_that_starts_without_room_waits, *boost::unit_test::precondition(has_small_disk)) {
  create("in");
  produce("in", numbered(0, 50));
  Node node{tally(id), on_small_disk()};
  std::future<void> started;
  {
    const NoRoom no_room;
    started = std::async(std::launch::async, [&] { node.start(); });
    BOOST_TEST(eventually([&] { return said("its disk is full") >= 2; }));
  }
  started.get();
  node.wait_until_idle();
  BOOST_TEST(total(node) == 50);
}

BOOST_AUTO_TEST_CASE(another_node_takes_the_tasks, *boost::unit_test::precondition(has_small_disk)) {
  create("in");
  const Topology topology = tally(id, {.last_value = true});
  Node cramped{topology, on_small_disk()};
  cramped.start();
  const auto roomy = start(topology, "b");
  const NoRoom no_room;
  produce("in", large_rows());
  BOOST_TEST(eventually([&] {
    return std::ranges::all_of(roomy->status().tasks, [](const TaskStatus& task) {
      return task.owner == "b" && task.state == TaskState::running;
    });
  }));
  roomy->wait_until_idle();
  BOOST_CHECK(read("out") == large_rows());
}

BOOST_AUTO_TEST_CASE(a_task_does_not_wait_for_a_global_table_without_room,
                     *boost::unit_test::precondition(has_small_disk)) {
  create("in");
  create("rows");
  produce("rows", {{"k", "row"}});
  produce("in", {{"k", "record"}});
  Topology topology{id};
  topology.stream<string, string>(topic("in"))
      .join(
          topology.global_table<string, string>(topic("rows"), "rows"),
          [](const string& key, const string& /*value*/) { return key; },
          [](const string& value, const string& row) { return value + " " + row; })
      .to(topic("out"));
  const NoRoom no_room;
  Node cramped{topology, on_small_disk()};
  auto started = std::async(std::launch::async, [&] { return error_of([&] { cramped.start(); }); });
  BOOST_TEST(eventually([&] { return said("its disk is full") >= 2; }));
  const auto roomy = start(topology, "b");
  BOOST_TEST(eventually([&] {
    return std::ranges::all_of(roomy->status().tasks, [](const TaskStatus& task) {
      return task.owner == "b" && task.state == TaskState::running;
    });
  }));
  BOOST_TEST(eventually([&] { return read("out") == Pairs{{"k", "record row"}}; }));
  cramped.stop();
  started.wait();
}

BOOST_AUTO_TEST_SUITE_END()
