#include <csignal>

#include "tests/repair/desk.hpp"

namespace {

using namespace millrace;
using namespace rig;
using std::string;

struct Running : Desk {
  Running() { create("in"); }

  std::unique_ptr<Node> serve(const Topology& topology, const string& name = "a") {
    Settings chosen = settings(name);
    chosen.http.listen = "127.0.0.1:0";
    auto node = std::make_unique<Node>(topology, chosen);
    node->start();
    return node;
  }

  Result status() { return order("status", {"--json"}); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(commands, Running)

BOOST_AUTO_TEST_CASE(status_and_topology_need_no_node) {
  BOOST_TEST(mentions(order("status").err, {"no application", id}));
  auto node = launch("tally", "a", {"--http-listen", "off"});
  BOOST_REQUIRE(eventually([&] { return status().at("/tasks/1/state") == R"("assigned")"; }));
  const Result unreachable = order("status");
  BOOST_TEST(unreachable.code == 0);
  BOOST_TEST(mentions(unreachable.err, {"log alone", "a serves no HTTP"}));
  node->signal(SIGKILL);
  node->wait();

  produce("in", numbered(0, 10));
  const Result dead = status();
  BOOST_TEST(dead.code == 4);
  BOOST_TEST(dead.at("/state") == R"("stopped")");
  BOOST_TEST(dead.at("/nodes/0/state") == R"("dead")");
  // On Kafka, each partition's transaction marker takes an offset, once the broker has written it.
  BOOST_TEST(std::stoi(dead.at("/lag")) >= 10);
  BOOST_TEST(std::stoi(dead.at("/lag")) <= (broker.empty() ? 10 : 12));
  BOOST_TEST(mentions(order("topology").out, {topic("in"), "tallies", "count, string to int64"}));
  BOOST_TEST(order("query", {"tallies"}).code == 1);
}

BOOST_AUTO_TEST_CASE(query_pause_resume_and_drain) {
  const auto node = serve(tally(id));
  produce("in", {{"a&b=c #", "v"}, {"a&b=c #", "v"}, {"z", "v"}});
  node->wait_until_idle();
  BOOST_TEST(mentions(order("topology").out, {"inspect: peek"}));
  BOOST_TEST(mentions(order("query").out, {"tallies", "int64"}));
  BOOST_TEST(order("query", {"tallies"}).out == "a&b=c #\t2\nz\t1\n");
  BOOST_TEST(order("query", {"tallies", "a&b=c #", "--json"}).at("/value") == R"("2")");
  BOOST_TEST(order("query", {"tallies", "--reverse", "-n", "1"}).out == "z\t1\n");
  BOOST_TEST(order("query", {"tallies", "absent"}).code == 4);
  BOOST_TEST(order("query", {"typo"}).code == 2);

  BOOST_TEST(order("pause").code == 0);
  produce("in", {{"z", "v"}});
  BOOST_TEST(status().at("/state") == R"("paused")");
  BOOST_TEST(order("query", {"tallies", "z"}).out == "z\t1\n");
  BOOST_TEST(order("resume").code == 0);
  node->wait_until_idle();

  BOOST_TEST(order("drain", {"a"}).code == 2);
  const auto heir = serve(tally(id), "b");
  BOOST_TEST(order("drain", {"a"}).code == 0);
  node->wait();
  BOOST_TEST(order("query", {"tallies", "z"}).out == "z\t2\n");
  BOOST_TEST(status().at("/tasks/0/node") == R"("b")");
}

BOOST_AUTO_TEST_CASE(a_halted_task_is_shown_as_text_and_repaired) {
  const string right_to_left{'\xe2', '\x80', '\xae'};
  const string hostile = "\x1b]0;owned\x07<b>\r\n" + right_to_left + "\u009b";
  std::atomic<bool> mended = false;
  const auto hook = [&](const string& value) {
    if (value == hostile || (value == "for now" && !mended)) throw std::runtime_error{"bad: " + value};
  };
  const auto node = serve(tally(id, {.hook = hook}));
  const std::int32_t partition = partition_for("k", 2);
  const string task = topic("in") + "/" + std::to_string(partition);
  const string place = "/tasks/" + std::to_string(partition);
  produce("in", {{"k", "for now"}, {"k", hostile}, {"k", "fine"}, {hostile, "fine"}});
  const auto halts_at = [&](const string& offset) {
    return eventually([&] {
      const Result now = status();
      return now.code == 3 && now.at(place + "/failure/offset") == offset;
    });
  };
  BOOST_REQUIRE(halts_at("0"));
  mended = true;
  BOOST_TEST(mentions(order("retry").out, {task}));
  BOOST_REQUIRE(halts_at("1"));

  const auto is_inert = [&](const string& text) {
    return text.find_first_of("\x1b\x07\r") == string::npos && !contains(text, right_to_left) &&
           !contains(text, "\u009b");
  };
  const Result shown = order("status");
  BOOST_TEST(mentions(shown.out, {task + " is halted", "inspect", "owned", "<b>"}));
  BOOST_TEST(is_inert(shown.out + shown.err + status().out));

  BOOST_TEST(mentions(order("dead-letter", {task}).err, {"--topic"}));
  create("letters");
  BOOST_TEST(order("dead-letter", {task, "--topic", topic("letters"), "--json"}).at("/offset") == "1");
  node->wait_until_idle();
  BOOST_TEST((read("letters") == Pairs{{"k", hostile}}));
  BOOST_TEST(total(*node) == 3);
  BOOST_TEST(status().code == 0);
  const string later =
      order("query", {"tallies"}).out +
      order("replay", {"--topic", topic("letters"), "--append-to", topic("in"), "--dry-run"}).out;
  BOOST_TEST(mentions(later, {"owned", "would be replayed"}));
  BOOST_TEST(is_inert(later));
}

BOOST_AUTO_TEST_SUITE_END()
