#include <boost/test/unit_test.hpp>
#include <csignal>
#include <random>
#include <thread>

#include "tests/cluster/rig/jobs.hpp"
#include "tests/cluster/rig/rig.hpp"

using namespace millrace;
using namespace rig;

BOOST_AUTO_TEST_CASE(the_dead_letter_topic_holds_exactly_the_bad_records_through_kills) {
  constexpr int kills = 8;
  Rig rig;
  for (const char* topic : {"in", "out", "dead"}) rig.create(topic);
  Pairs good;
  Pairs bad;
  const auto produce = [&](int count) {
    Pairs records;
    while (count-- > 0) {
      const std::size_t number = good.size() + bad.size();
      const bool is_bad = number % 100 == 37;
      records.emplace_back(std::to_string(number), is_bad ? "throw" : "fine");
      (is_bad ? bad : good).push_back(records.back());
    }
    rig.produce("in", records);
  };

  // Each process is killed just after new input, once it has shown that it is at work.
  std::mt19937 random{1};
  int kills_with_work_left = 0;
  for (int kill = 0; kill < kills; ++kill) {
    const std::size_t letters = rig.read("dead").size();
    produce(1000);
    const auto process = rig.launch("tally", "a", {"--dead-letter-topic", rig.topic("dead")});
    BOOST_REQUIRE_MESSAGE(eventually([&] { return rig.read("dead").size() > letters; }), process->errors());
    produce(5000);
    std::this_thread::sleep_for(std::chrono::milliseconds{random() % (3 * kill + 1)});
    process->signal(SIGKILL);
    BOOST_TEST(process->wait() == 128 + SIGKILL);
    kills_with_work_left += rig.read("dead").size() < bad.size() ? 1 : 0;
  }
  BOOST_TEST_MESSAGE(kills_with_work_left << " kills left work undone");

  const auto last = rig.launch("tally", "a", {"--dead-letter-topic", rig.topic("dead"), "--until-idle"});
  BOOST_TEST(last->wait() == 0, last->errors());
  BOOST_TEST((rig.read("dead") == sorted(bad)));
  BOOST_TEST((rig.read("out") == sorted(good)));
}

BOOST_AUTO_TEST_CASE(letters_are_counted_and_logged_once_and_restart_nothing) {
  Rig rig;
  rig.create("in");
  Settings settings = rig.settings();
  settings.dead_letter_topic = rig.topic("dead");
  Node node{tally(rig.id, {.hook = [](const std::string&) { throw std::runtime_error{"no"}; }}), settings};
  node.start();
  for (const int from : {0, 20}) {
    rig.produce("in", numbered(from, from + 20));
    node.wait_until_idle();
  }
  const Status status = node.status();
  BOOST_REQUIRE_EQUAL(status.dropped.size(), 1U);
  BOOST_TEST(status.dropped[0].operator_name == "inspect");
  BOOST_TEST(name_of(status.dropped[0].reason) == "dead letter");
  BOOST_TEST(status.dropped[0].count == 40U);
  BOOST_TEST(rig.said("'inspect' is sending records to the dead-letter topic") == 1U);
  for (const TaskStatus& task : status.tasks) BOOST_TEST(task.starts == 1U);
}

BOOST_AUTO_TEST_CASE(a_compacted_dead_letter_topic_is_refused) {
  Rig rig;
  rig.log->create(std::array{TopicSpec{rig.topic("dead"), 1, Cleanup::compact}});
  Settings settings = rig.settings();
  settings.dead_letter_topic = rig.topic("dead");
  BOOST_TEST(contains(error_of([&] { Node{tally(rig.id), settings}.start(); }), "is compacted"));
}
