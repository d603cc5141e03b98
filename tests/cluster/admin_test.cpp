// An operator's commands.
#include "millrace/cluster/admin.hpp"

#include <atomic>

#include "tests/cluster/checks.hpp"

using namespace millrace;
using namespace rig;
using namespace std::chrono_literals;
using detail::Admin;
using std::string;

namespace {

void refuse_bad(const string& value) {
  if (value == "bad") throw std::runtime_error{"a bad value"};
}

/// Waits for a task to be halted, and returns its name.
string halted_task(Admin& admin) {
  string name;
  BOOST_REQUIRE(eventually([&] {
    for (const auto& [each, task] : admin.state().tasks) name = task.halted() ? each : name;
    return !name.empty();
  }));
  return name;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(admin, Rig)

BOOST_AUTO_TEST_CASE(a_pause_outlasts_its_nodes_and_leaves_queries_working) {
  auto a = start(tally(id), "a");
  produce("in", numbered(0, 50));
  a->wait_until_idle();
  Admin admin{*log, id};
  admin.pause();
  produce("in", numbered(50, 100));
  BOOST_TEST(total(*a) == 50);

  auto b = start(tally(id), "b");
  a.reset();
  BOOST_TEST(total(*b) == 50);
  b.reset();
  const auto c = start(tally(id), "c");
  BOOST_TEST(total(*c) == 50);
  BOOST_TEST(admin.state().paused);
  BOOST_TEST(said("is paused") == 3U);
  BOOST_TEST(read("out").size() == 50U);

  admin.resume();
  BOOST_TEST(eventually([&] { return total(*c) == 100; }));
  BOOST_TEST((read("out") == sorted(numbered(0, 100))));
}

BOOST_AUTO_TEST_CASE(a_drained_node_hands_over_and_exits) {
  const auto a = launch("tally", "a");
  BOOST_REQUIRE(eventually([&] { return contains(a->errors(), "tasks are running"); }));
  produce("in", numbered(0, 50));
  Admin admin{*log, id};
  BOOST_TEST(mentions(error_of([&] { admin.drain("a"); }), {"no other node"}));
  const auto b = start(tally(id), "b");
  BOOST_TEST(mentions(error_of([&] { admin.drain("z"); }), {"no node 'z'", "a, b"}));
  admin.drain("a");
  BOOST_TEST(admin.state().members.size() == 1U);
  BOOST_TEST(a->wait() == 0);
  b->wait_until_idle();
  BOOST_TEST(total(*b) == 50);
}

BOOST_AUTO_TEST_CASE(a_halted_task_is_retried) {
  std::atomic<bool> mended = false;
  const auto node = start(tally(id, {[&](const string& value) { refuse_bad(mended ? "" : value); }}), "a");
  produce("in", {{"k", "bad"}});
  Admin admin{*log, id};
  const string task = halted_task(admin);
  mended = true;
  admin.retry(task);
  BOOST_TEST(eventually([&] { return read("out") == Pairs{{"k", "bad"}}; }));
  BOOST_TEST(mentions(error_of([&] { admin.retry(task); }), {"is not halted"}));
  BOOST_TEST(mentions(error_of([&] { admin.retry("none/0"); }), {"no task 'none/0'"}));
}

BOOST_AUTO_TEST_CASE(each_order_makes_one_dead_letter_even_while_paused) {
  const Topology topology = tally(id, {refuse_bad});
  auto node = start(topology, "a");
  produce("in", {{"k", "1"}, {"k", "bad"}, {"k", "bad"}, {"k", "2"}});
  Admin admin{*log, id};
  const string task = halted_task(admin);
  BOOST_TEST(mentions(error_of([&] { admin.dead_letter(task, topic("dead")); }), {"does not exist"}));
  BOOST_TEST(mentions(error_of([&] { admin.dead_letter(task, topic("in")); }), {"reads the topic"}));
  create("dead");
  BOOST_TEST(admin.dead_letter(task, topic("dead")).offset == 1);
  BOOST_TEST(read("dead").size() == 1U);

  BOOST_TEST(halted_task(admin) == task);
  admin.pause();
  BOOST_TEST(admin.dead_letter(task, topic("dead")).offset == 2);
  BOOST_TEST(total(*node) == 1);
  admin.resume();
  node.reset();
  node = start(topology, "b");
  node->wait_until_idle();
  BOOST_TEST((read("out") == Pairs{{"k", "1"}, {"k", "2"}}));
  BOOST_TEST((read("dead") == Pairs{{"k", "bad"}, {"k", "bad"}}));
  scan("dead", [](const LogRecord& letter) {
    BOOST_TEST(mentions(string{letter.headers}, {"a bad value", "inspect", "millrace.offset"}));
  });
}

BOOST_AUTO_TEST_CASE(one_record_of_a_pack_becomes_a_dead_letter) {
  Topology topology{id};
  topology.stream<string, string>(topic("in"))
      .repartition()
      .peek([](const string& /*key*/, const string& value) { refuse_bad(value); })
      .to(topic("out"));
  const auto node = start(topology, "a");
  create("dead");
  produce("in", {{"k", "1"}, {"k", "bad"}, {"k", "2"}});
  Admin admin{*log, id};
  BOOST_TEST(admin.dead_letter(halted_task(admin), topic("dead")).index == 1U);
  BOOST_TEST(eventually([&] { return read("out") == Pairs{{"k", "1"}, {"k", "2"}}; }));
  BOOST_TEST((read("dead") == Pairs{{"k", "bad"}}));
}

BOOST_AUTO_TEST_CASE(a_stopped_application_takes_no_command) {
  BOOST_TEST(mentions(error_of([&] { Admin{*log, id}.state(); }), {"no application"}));
  start(tally(id), "a");
  Admin admin{*log, id, 2s};
  BOOST_TEST(mentions(error_of([&] { admin.pause(); }), {"is not running"}));

  auto killed = launch("tally", "b");
  BOOST_TEST(eventually([&] { return admin.is_running(1s); }));
  killed.reset();
  BOOST_TEST(mentions(error_of([&] { admin.pause(); }), {"none of its nodes answers"}));
  const auto node = start(tally(id), "c");
  BOOST_TEST(admin.is_running(30s));
  BOOST_TEST(!admin.state().paused);
}

BOOST_AUTO_TEST_SUITE_END()
