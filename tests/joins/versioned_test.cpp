#include "rig.hpp"

namespace joins {
namespace {

using Version = millrace::Version<std::string>;

BOOST_FIXTURE_TEST_SUITE(versioned, Fixture)

BOOST_AUTO_TEST_CASE(a_reader_finds_the_version_at_a_time) {
  table("right").versioned(100ms, "rates").to("out");
  Rig rig{topology, {.partitions = 3}};
  rig.right("a", "1", 10);
  rig.right("a", "3", 30);
  BOOST_TEST(rig.right("a", "2", 20) == "a:2@20");
  rig.right("a", null, 40);
  rig.right("a", "5", 50);
  const auto rates = rig.versioned_store<std::string, std::string>("rates");
  BOOST_CHECK(rates.get("a") == Version("5", 50));
  BOOST_CHECK(rates.get("a", 29) == Version("2", 20));
  BOOST_CHECK(!rates.get("a", 9));
  BOOST_CHECK(!rates.get("a", 45));
  BOOST_CHECK(!rates.get("ab"));
  BOOST_CHECK((rates.versions("a", 20, 50) == std::vector<Version>{{"2", 20}, {"3", 30}, {"5", 50}}));
}

BOOST_AUTO_TEST_CASE(history_expires_but_the_latest_version_stays) {
  stream("right").to_table().versioned(10ms, "rates").to("out");
  Rig rig{topology};
  rig.right("quiet", "0", 0);
  for (Timestamp time = 1; time <= 30; ++time) rig.right("busy", "v", time);
  const std::size_t short_run = rig.live_rows("rates");
  for (Timestamp time = 31; time <= 300; ++time) rig.right("busy", "v", time);
  BOOST_TEST(rig.live_rows("rates") <= short_run);

  rig.restart(false);
  BOOST_TEST(rig.right("busy", "kept", 290) == "busy:kept@290");
  BOOST_TEST(rig.right("busy", "too old", 289) == "");
  BOOST_TEST(rig.dropped(DropReason::late) == 1U);
  BOOST_CHECK((rig.versioned_store<std::string, std::string>("rates").get("quiet") == Version("0", 0)));
}

BOOST_AUTO_TEST_CASE(updates_are_never_coalesced_ahead_of_it_or_by_it) {
  table("right").materialize("plain").versioned(1s).to("out");
  Rig rig{topology};
  for (const Timestamp time : {1, 3, 2}) rig.enqueue("right", TextRecord{"a", "v", time});
  rig.run();
  BOOST_TEST(rig.output() == "a:v@1 a:v@3 a:v@2");
}

BOOST_AUTO_TEST_CASE(a_stream_joins_the_row_at_its_own_time_through_filters_and_mappers) {
  const auto rates = table("right")
                         .versioned(100ms)
                         .filter([](const std::string& rate) { return rate != "bad"; })
                         .map_values([](const std::string& rate) { return rate + "%"; });
  stream("left").left_join(rates, Pair{}).to("out");
  Rig rig{topology};
  rig.right("a", "1", 10);
  rig.right("a", "3", 30);
  rig.right("a", "bad", 20);
  BOOST_TEST(rig.left("a", "L", 9) == "a:L+null@9");
  BOOST_TEST(rig.left("a", "L", 19) == "a:L+1%@19");
  BOOST_TEST(rig.left("a", "L", 20) == "a:L+null@20");
  BOOST_TEST(rig.left("a", "L", 30) == "a:L+3%@30");
  BOOST_TEST(rig.dropped(DropReason::late) == 0U);

  rig.right("b", "9", 500);
  BOOST_TEST(rig.left("a", "L", 31) == "a:L+3%@31");
  BOOST_TEST(rig.left("a", "L", 19) == "a:L+null@19");
  BOOST_TEST(rig.dropped(DropReason::late) == 1U);
}

BOOST_AUTO_TEST_CASE(grace_holds_records_for_the_table_in_order_and_across_a_restart) {
  const auto orders = stream("left");
  const auto rates = table("right").versioned(1h, "rates");
  orders.join(rates, Pair{}, "priced", {.grace = 5s, .idle_timeout = 30s}).to("out");
  Rig rig{topology};
  rig.write("left", TextRecord{"a", "second", 2000, {{"trace", "2"}}});
  BOOST_TEST(rig.left("a", "first", 1000) == "");
  rig.right("a", "R", 500);
  rig.restart(false);
  BOOST_TEST(rig.left("a", "third", 6000) == "a:first+R@1000");
  BOOST_TEST(rig.left("a", "overdue", 900) == "a:overdue+R@900");
  rig.advance(29s);
  BOOST_TEST(rig.output() == "");
  rig.advance(1s);
  const std::vector<TextRecord> expected{{"a", "second+R", 2000, {{"trace", "2"}}}, {"a", "third+R", 6000}};
  BOOST_CHECK((rig.read<std::string, std::string>("out") == expected));
}

BOOST_AUTO_TEST_CASE(a_join_takes_serdes_for_both_sides) {
  const auto joiner = [](Boxed left, const Boxed& right) { return *left.text + *right.text; };
  stream("left")
      .map_values(box)
      .join(table("right").versioned(1s).map_values(box), joiner, {},
            {.grace = 1ms, .left_serde = BoxedSerde{}, .right_serde = BoxedSerde{}})
      .to("out");
  Rig rig{topology};
  rig.left("a", "L", 1);
  rig.right("a", "R", 1);
  BOOST_TEST(rig.left("b", "M", 2) == "a:LR@1");
}

BOOST_AUTO_TEST_CASE(grace_needs_enough_history) {
  const auto orders = stream("left");
  const auto plain = table("right");
  const std::string message = "the grace period of 'j' needs a versioned table with at least 6 ms of history";
  BOOST_TEST(refusal([&] { orders.join(plain, Pair{}, "j", {.grace = 6ms}); }) == message);
  BOOST_TEST(refusal([&] { orders.join(plain.versioned(5ms), Pair{}, "j", {.grace = 6ms}); }) == message);
}

BOOST_AUTO_TEST_CASE(table_joins_and_groups_ignore_updates_that_are_out_of_order) {
  const auto same = [](const std::string& value) { return value; };
  const auto rows = table("left").versioned(1s).map_values(same);
  const auto other = table("right");
  rows.left_join(other, Pair{}).to("out");
  rows.foreign_key_left_join(other, same, Pair{}).to("foreign");
  rows.group_by(same).count("counts");
  Rig rig{topology};
  BOOST_TEST(rig.left("a", "new", 20) == "a:new+null@20");
  BOOST_TEST(rig.left("a", "old", 10) == "");
  BOOST_TEST(rig.left("a", null, 30) == "a:null@30");
  rig.restart(false);
  BOOST_TEST(rig.left("a", "old", 25) == "");
  BOOST_TEST(rig.output("foreign") == "a:new+null@20 a:null@30");
  BOOST_CHECK((!rig.store<std::string, std::int64_t>("counts").get("old")));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace joins
