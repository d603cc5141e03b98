// All that includes CAF is in this one file, since it is slow to compile.
#include <caf/io/middleman.hpp>

#include "examples/fraud_watch.hpp"
#include "tests/cluster/rig/rig.hpp"
#include "tests/engine/text.hpp"

using namespace millrace;
using namespace std::chrono_literals;

namespace {

using Shouter = millrace::RecordActor<std::string, std::string, std::string, std::string>;

caf::behavior shout(Shouter* self) {
  return Shouter::handlers([=](const millrace::Record<std::string, std::string>& line) {
    self->emit(line.key, line.value.value_or("") + "!");
  });
}

/// Answers after as many milliseconds as the word is long.
caf::behavior slow_dictionary(caf::event_based_actor* self, std::chrono::milliseconds per_letter) {
  const auto promises = std::make_shared<std::map<Text, caf::response_promise>>();
  return {
      [=](const Text& word) {
        (*promises)[word] = self->make_response_promise();
        self->delayed_send(self, per_letter * std::ssize(word), caf::ok_atom::value, word);
      },
      [=](caf::ok_atom, const Text& word) { promises->extract(word).mapped().deliver("<" + word + ">"); }};
}

class Translator : public millrace::BatchActor<std::string, std::string, std::string, std::string> {
 public:
  explicit Translator(caf::actor_config& config) : BatchActor(config) {}

  caf::behavior make_behavior() override {
    const caf::actor dictionary = spawn<caf::linked>(slow_dictionary, 1ms);
    return handlers([this, dictionary](millrace::Records<std::string, std::string> words) {
      for (auto& word : words) {
        request(dictionary, 5s, word.value.value()).then([this, &word](const std::string& translation) {
          emit(word, word.key, translation);
        });
      }
    });
  }
};

using Counts = KeyValueHandle<Text, std::int64_t>;

/// Counts each key's records, and does as their values say. A text from the host is a key to forget.
caf::behavior obey(Shouter* self, const Counts& counts,
                   const std::shared_ptr<std::atomic<bool>>& misbehaves) {
  const caf::actor child =
      self->spawn<caf::linked>([](int /*unused*/) -> caf::behavior { return {[](int) {}}; }, 0);
  const auto promise = std::make_shared<caf::response_promise>();
  const auto forget = [=](const Text& key) {
    self->emit(key, "had " + std::to_string(self->store(counts).erase(key).value_or(0)));
  };
  return Shouter::handlers(
      [=](const Record<Text, Text>& record) {
        self->emit(record.key, std::to_string(++self->store(counts).edit(*record.key)));
        if (!*misbehaves) return;
        if (record.value == "throw") throw std::runtime_error{"asked to throw"};
        if (record.value == "quit") self->quit();
        if (record.value == "hang" || record.value == "refuse" || record.value == "orphan")
          *promise = self->make_response_promise();
        if (record.value == "refuse") promise->deliver(caf::make_error(caf::sec::invalid_argument));
        if (record.value == "orphan") caf::anon_send_exit(child, caf::exit_reason::kill);
        if (record.value == "timer") self->task().set_timer(TimeKind::wall, 1s);
      },
      [=](caf::ok_atom) { promise->deliver(caf::message{}); }, forget,
      [=](caf::delete_atom, const Text& key) { self->take_turn([=] { forget(key); }); },
      [=](caf::put_atom) { self->emit("k", "out of turn"); });
}

struct Obedient {
  Topology topology_with(ActorOptions options) const {
    Topology topology{"obedient"};
    const Counts counts = topology.key_value_store<Text, std::int64_t>("counts");
    options.name = "obey";
    options.stores = {counts};
    options.directory = directory;
    topology.stream<Text, Text>("in").actor(obey, options, counts, misbehaves).to("out");
    return topology;
  }

  void start(const ActorOptions& options = {}) {
    driver.emplace(topology_with(options), TestOptions{.patience = 0ms});
  }

  Lines output() {
    driver->run();
    return lines_of(*driver, "out");
  }

  std::shared_ptr<std::atomic<bool>> misbehaves = std::make_shared<std::atomic<bool>>(true);
  ActorDirectory directory;
  std::optional<TestDriver> driver;
};

caf::behavior report_silence(Shouter* self, const caf::actor& dictionary) {
  self->task().schedule(1min, TimeKind::wall, [=](Timestamp /*now*/) { self->emit("watch", "alive"); });
  return Shouter::handlers(
      [=](const Record<Text, Text>& /*reading*/) { self->task().set_timer(TimeKind::stream, 10s); },
      [=](const KeyTimer<Text>& timer) {
        self->request(dictionary, 5s, timer.key).then([=](const Text& name) {
          self->emit(name, "is silent");
        });
      });
}

struct Host {
  caf::actor_system_config config;
  caf::actor_system system{config};
};

struct NetworkedHost {
  caf::actor_system_config config;
  caf::actor_system system{config.load<caf::io::middleman>()};
};

caf::behavior ask_about(Shouter* self, const caf::actor& dictionary) {
  return Shouter::handlers([=](const Record<Text, Text>& word) {
    self->request(dictionary, 5s, *word.value).then([=](const Text& answer) {
      self->emit(word.key, answer);
    });
  });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(custom_actors, Obedient)

BOOST_AUTO_TEST_CASE(output_keeps_timestamps_and_headers) {
  Topology topology{"shout"};
  topology.stream<std::string, std::string>("lines").actor(shout, {.name = "shout"}).to("shouts");
  driver.emplace(topology);
  driver->write<Text, Text>("lines", {"k", "hi", 7, {{"from", "me"}}});
  const std::vector<Record<Text, Text>> expected{{"k", "hi!", 7, {{"from", "me"}}}};
  BOOST_TEST((driver->read<Text, Text>("shouts") == expected));
}

BOOST_AUTO_TEST_CASE(a_batch_is_asked_about_at_once_and_leaves_in_order) {
  Topology topology{"translate"};
  const auto words = topology.stream<Text, Text>("in");
  words.actor<Translator>({.name = "translate"}).merge(words).to("out");
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    driver.emplace(topology, TestOptions{.patience = 0ms, .schedule_seed = seed});
    for (const char* word : {"ccc", "a", "bb"}) enqueue(*driver, "in", "k", word);
    for (int step = 0; step < 3; ++step) {
      check_lines(output(), {});
      driver->advance(1ms);
    }
    check_lines(output(), {"k=<ccc>", "k=ccc", "k=<a>", "k=a", "k=<bb>", "k=bb"});
  }
}

BOOST_AUTO_TEST_CASE(a_promise_holds_back_records_and_commits) {
  start();
  write(*driver, "in", "k", "hang");
  write(*driver, "in", "k", "next");
  check_lines(output(), {});
  caf::anon_send(directory.find(0), caf::ok_atom::value);
  check_lines(output(), {"k=1", "k=2"});
}

BOOST_AUTO_TEST_CASE(failures_are_named_and_leave_no_trace) {
  const std::map<Text, Text> causes{{"throw", "asked to throw"},    {"quit", "the actor quit"},
                                    {"refuse", "invalid_argument"}, {"orphan", "lost a linked actor"},
                                    {"hang", "within 2000 ms"},     {"timer", ".timers = true"}};
  for (const auto& [order, cause] : causes) {
    *misbehaves = true;
    start({.timeout = 2s});
    write(*driver, "in", "k", "fine");
    enqueue(*driver, "in", "k", order);
    check_error([&] { driver->advance(2s); }, {"'obey'", "offset 1", cause});
    *misbehaves = false;
    driver->restart();
    check_lines(output(), {"k=1", "k=2"});
  }
}

BOOST_AUTO_TEST_CASE(a_node_restarts_the_actor_and_counts_each_record_once) {
  rig::Rig rig;
  Settings settings = rig.settings();
  settings.partitions = 1;
  settings.diagnostics = [this](Severity /*severity*/, std::string_view line) {
    if (line.contains("did not answer within 50 ms")) *misbehaves = false;
  };
  Lines heard;
  Node node{topology_with({.timeout = 50ms}), settings};
  node.subscribe<Text, Text>("out", [&](const auto& record) { heard.push_back(*record.value); });
  node.start();
  node.write_all<Text, Text>("in", {{"k", "fine"}, {"k", "hang"}, {"k", "fine"}});
  node.wait_until_idle();
  BOOST_TEST(!*misbehaves);
  check_lines(heard, {"1", "2", "3"});
}

BOOST_AUTO_TEST_CASE(messages_take_turns_without_records) {
  start();
  write(*driver, "in", "k", "one");
  BOOST_TEST(directory.send(Text{"k"}) == 1U);
  check_lines(output(), {"k=1", "k=had 1"});
  driver->restart(false);
  write(*driver, "in", "k", "two");
  caf::anon_send(directory.find(0), caf::delete_atom::value, Text{"k"});
  check_lines(output(), {"k=1", "k=had 1"});
  BOOST_TEST(!directory.find(1));
  caf::anon_send(directory.find(0), caf::put_atom::value);
  check_error([&] { driver->run(); }, {"'obey' failed: ", "outside a turn"});
  BOOST_TEST(directory.send(Text{"k"}) == 0U);
  driver->restart();
  directory.send(1.5);
  check_error([&] { driver->run(); }, {"no handler"});
}

BOOST_AUTO_TEST_CASE(timers_may_answer_later_and_outlast_restarts) {
  Host host;
  Topology topology{"silence"};
  const caf::actor names = host.system.spawn(
      [](const Text& kind) -> caf::behavior { return {[=](const Text& key) { return kind + key; }}; },
      Text{"sensor "});
  const auto readings = topology.stream<Text, Text>("in");
  readings.actor(report_silence, {.timers = true, .system = &host.system}, names).merge(readings).to("out");
  TestDriver sensors{topology};
  write(sensors, "in", "a", "1", 0);
  write(sensors, "in", "b", "2", 1000);
  sensors.restart(false);
  enqueue(sensors, "in", "c", "3", 12'000);
  enqueue(sensors, "in", "d", "4", 13'000);
  write(sensors, "in", "e", "5", 22'000);
  sensors.advance(1min);
  check_lines(lines_of(sensors, "out"), {"a=1", "b=2", "c=3", "sensor a=is silent", "sensor b=is silent",
                                         "d=4", "e=5", "sensor c=is silent", "watch=alive"});
}

BOOST_AUTO_TEST_CASE(a_store_can_not_be_shared) {
  Topology topology{"shared"};
  const Counts counts = topology.key_value_store<Text, std::int64_t>("counts");
  const auto in = topology.stream<Text, Text>("in");
  for (const char* name : {"one", "two"})
    in.actor(obey, {.name = name, .stores = {counts}}, counts, misbehaves);
  check_error([&] { driver.emplace(topology); }, {"'one'", "can't share a store"});
}

BOOST_AUTO_TEST_CASE(fraud_watch_keeps_its_history_and_threshold) {
  Host host;
  for (const std::size_t threads : {0, 2}) {
    const ActorDirectory watchers;
    TestDriver cards{fraud_watch_topology(host.system, watchers), {.partitions = 3, .threads = threads}};
    const auto pay = [&](const Text& card, std::int64_t amount) {
      cards.write("card-payments", Payment{card, amount});
    };
    for (const std::int64_t amount : {10, 10, 40, 101}) pay("a", amount);
    pay("b", 500);
    check_lines(lines_of(cards, "card-alerts"), {"a=unusual: 101"});
    watchers.keep(SetThreshold{2});
    pay("b", 1001);
    check_lines(lines_of(cards, "card-alerts"), {"b=unusual: 1001"});
    cards.restart(false);
    pay("a", 81);
    check_lines(lines_of(cards, "card-alerts"), {"a=unusual: 81"});
  }
}

BOOST_AUTO_TEST_CASE(an_actor_asks_one_in_another_system) {
  NetworkedHost far;
  NetworkedHost near;
  const caf::actor dictionary = far.system.spawn(slow_dictionary, 1ms);
  const auto port = far.system.middleman().publish(dictionary, 0, "127.0.0.1");
  BOOST_REQUIRE(port);
  const auto remote = near.system.middleman().remote_actor("127.0.0.1", *port);
  BOOST_REQUIRE(remote);

  Topology topology{"remote"};
  topology.stream<Text, Text>("in")
      .actor(ask_about, {.name = "ask", .system = &near.system}, *remote)
      .to("out");
  TestDriver words{topology};
  write(words, "in", "k", "far");
  check_lines(lines_of(words, "out"), {"k=<far>"});

  caf::scoped_actor stopper{far.system};
  stopper->send_exit(dictionary, caf::exit_reason::user_shutdown);
  stopper->wait_for(dictionary);
  check_error([&] { write(words, "in", "k", "gone"); }, {"'ask'", "offset 1", "had a request fail"});
}

BOOST_AUTO_TEST_CASE(a_host_program_hears_committed_alerts) {
  Lines heard;
  Host host;
  caf::actor_system& system = host.system;
  const caf::actor pager = system.spawn(
      [](caf::event_based_actor* /*self*/, Lines* pages) -> caf::behavior {
        return {[=](const Record<Text, Text>& alert) { pages->push_back(*alert.value); }};
      },
      &heard);
  rig::Rig rig;
  const Settings settings = rig.settings();

  const millrace::ActorDirectory watchers;
  millrace::Node node{fraud_watch_topology(system, watchers), settings};
  node.subscribe("card-alerts", millrace::deliver_to<std::string, std::string>(pager));
  node.start();
  watchers.keep(SetThreshold{2.0});

  node.write_all<Text, std::int64_t>("card-payments", std::vector<Payment>{{"a", 10}, {"a", 15}, {"a", 30}});
  node.wait_until_idle();
  check_lines(heard, {"unusual: 30"});
}

BOOST_AUTO_TEST_SUITE_END()
