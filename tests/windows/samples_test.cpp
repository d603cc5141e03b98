// The example, the manual's samples, cogroups and times to live.
#include "examples/windowed_word_count.hpp"
#include "rig.hpp"

BOOST_AUTO_TEST_SUITE(samples)

using namespace windows_test;

BOOST_AUTO_TEST_CASE(the_windowed_word_count_example) {
  Rig rig{windowed_word_count()};
  rig.write("lines", TextRecord{std::nullopt, "Baby shark, doo doo doo doo doo doo", 1'700'000'015'000});
  std::map<string, string> latest;
  for (const TextRecord& record : rig.read<string, string>("windowed-counts"))
    latest[*record.key] = *record.value;
  const string window = R"(,"start":"2023-11-14T22:13:30Z","end":"2023-11-14T22:14:00Z"})";
  BOOST_TEST(latest.size() == 3U);
  BOOST_TEST(latest["baby"] == R"({"word":"baby","count":1)" + window);
  BOOST_TEST(latest["shark"] == R"({"word":"shark","count":1)" + window);
  BOOST_TEST(latest["doo"] == R"({"word":"doo","count":6)" + window);
}

BOOST_AUTO_TEST_CASE(views_per_minute) {
  Topology topology{"test"};
  const auto views = topology.stream<std::string, std::string>("views");
  const auto per_minute = views.group_by_key()
                              .windowed_by(TumblingWindows{.size = 1min, .grace = 10s, .idle_timeout = 30s})
                              .count("views-per-minute");
  per_minute.suppress(UntilWindowCloses{}).to("final-counts");
  per_minute.late().to("late-views");

  Rig rig{topology};
  rig.add("home", 1000, "ann", "views");
  rig.add("home", 2000, "bob", "views");
  rig.run();
  const auto counts = rig.window_store<std::string, std::int64_t>("views-per-minute");
  BOOST_TEST(counts.get("home", 0).value() == 2);
  rig.advance(2min);
  const auto finals = rig.read<Windowed<string>, std::int64_t>(
      "final-counts", {.key_serde = TimeWindowedSerde<string>{1min}});
  BOOST_TEST((finals == std::vector{Record<Windowed<string>, std::int64_t>{{{"home", 0, 60'000}}, 2, 2000}}));
  rig.add("home", 3000, "cy", "views");
  BOOST_TEST(rig.output("late-views") == "home=cy");
}

BOOST_AUTO_TEST_CASE(a_cogroup_takes_values_of_different_types) {
  Topology topology{"test"};
  const auto orders = topology.stream<std::string, std::int64_t>("orders").group_by_key();
  const auto refunds = topology.stream<std::string, std::string>("refunds").group_by(
      [](const std::string& /*clerk*/, const std::string& customer) { return customer; });
  const auto balance =
      orders.cogroup([](std::int64_t amount, std::int64_t& total) { total += amount; })
          .cogroup(refunds, [](const std::string& /*customer*/, std::int64_t& total) { total = 0; });
  const auto all_time = balance.aggregate(std::int64_t{0}, "balance");
  const auto daily =
      balance.windowed_by(TumblingWindows{.size = 24h, .grace = 0s}).aggregate(std::int64_t{0});
  show(all_time);
  show(daily, "daily");
  show(daily.late<1>(), "late");

  Rig rig{topology, {.partitions = 4}};
  rig.write("orders", Record<string, std::int64_t>{"ann", 5, 1});
  BOOST_TEST(rig.send("clerk", 2, "ann", "refunds") == "ann=5 ann=0");
  BOOST_TEST(rig.output("daily") == "ann@0-86400000=5 ann@0-86400000=0");
  rig.write("orders", Record<string, std::int64_t>{"ann", 7, 86'400'000});
  BOOST_TEST(rig.send("clerk", 3, "ann", "refunds") == "ann=7 ann=0");
  BOOST_TEST(rig.output("daily") == "ann@86400000-172800000=7");
  BOOST_TEST(rig.output("late") == "ann=ann");
}

BOOST_AUTO_TEST_CASE(a_table_row_expires_with_a_tombstone) {
  Topology topology{"test"};
  topology.table<string, string>("in").expire_after(10ms, "fresh").to("out");
  Rig rig{topology};
  rig.send("a", 0, "1");
  rig.send("a", 5, "2");
  BOOST_TEST(rig.send("b", 14) == "b=x");
  rig.restart(false);
  rig.write("in", TextRecord{"c", "x", 20});
  BOOST_TEST((rig.read<string, string>("out").at(0) == TextRecord{"a", std::nullopt, 15}));
  rig.restart(false);
  BOOST_TEST((!rig.store<string, string>("fresh").get("a")));
  BOOST_TEST(rig.send("c", 3, "too old") == "c=null");
  BOOST_TEST(rig.send("b", 21, std::nullopt) == "b=null");
  BOOST_TEST(rig.send("d", end_of_time) == "d=x");
  BOOST_CHECK_EXCEPTION((topology.table<string, string>("other").expire_after(0s)), SetupError,
                        says("time to live"));
}

BOOST_AUTO_TEST_CASE(an_expired_aggregate_starts_afresh) {
  Topology topology{"test"};
  const auto failures = topology.stream<std::string, std::string>("in").group_by_key();
  const auto strikes = failures.expire_after({1h, 1min}).count("strikes");
  show(strikes);
  Rig rig{topology, {.keep_every_update = true}};
  rig.send("a", 0);
  BOOST_TEST(rig.send("a", 3'599'999) == "a=2");
  BOOST_TEST(rig.send("a", 7'199'999) == "a=null a=1");
  rig.advance(59min);
  rig.restart(false);
  BOOST_TEST(rig.output() == "");
  rig.advance(1min);
  BOOST_TEST(rig.output() == "a=null");
}

BOOST_AUTO_TEST_SUITE_END()
