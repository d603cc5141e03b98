#include "rig.hpp"

namespace joins {
namespace {

BOOST_FIXTURE_TEST_SUITE(table_join, Fixture)

BOOST_AUTO_TEST_CASE(an_inner_join_is_silent_while_a_side_is_absent) {
  table("left").join(table("right"), Pair{}).to("out");
  Rig rig{topology};
  BOOST_TEST(rig.left("a", "1", 1) == "");
  BOOST_TEST(rig.left("a", null, 2) == "");
  BOOST_TEST(rig.right("a", "R", 9) == "");
  BOOST_TEST(rig.left("a", "2", 3) == "a:2+R@9");
  rig.restart(false);
  BOOST_TEST(rig.right("a", "S", 1) == "a:2+S@3");
  BOOST_TEST(rig.right("a", null, 4) == "a:null@4");
}

BOOST_AUTO_TEST_CASE(left_and_outer_joins_keep_rows_without_a_partner) {
  const auto left = table("left");
  const auto right = table("right");
  left.left_join(right, Pair{}, "left-join").to("out");
  left.outer_join(right, Pair{}, "outer-join").to("outer");
  Rig rig{topology};
  BOOST_TEST(rig.right("a", "R", 1) == "");
  BOOST_TEST(rig.left("a", "L", 2) == "a:L+R@2");
  BOOST_TEST(rig.right("a", null, 3) == "a:L+null@3");
  BOOST_TEST(rig.left("a", null, 4) == "a:null@4");
  BOOST_TEST(rig.output("outer") == "a:null+R@1 a:L+R@2 a:L+null@3 a:null@4");
  BOOST_TEST(rig.live_rows("outer-join") == 0U);
}

BOOST_AUTO_TEST_CASE(an_epochs_updates_are_coalesced_unless_every_one_is_kept) {
  table("left").left_join(table("right"), Pair{}).to("out");
  for (const bool keep : {false, true}) {
    Rig rig{topology, {.keep_every_update = keep}};
    rig.enqueue("left", TextRecord{"a", "L", 1});
    rig.enqueue("right", TextRecord{"a", "R", 2});
    rig.run();
    BOOST_TEST(rig.output() == (keep ? "a:L+null@1 a:L+R@2" : "a:L+R@2"));
  }
}

// Kafka Streams misses this deletion, since each half of its join already sees the other side as absent.
BOOST_AUTO_TEST_CASE(a_table_joined_with_itself_loses_deleted_rows) {
  const auto rows = table("left");
  rows.join(rows, Pair{}).to("out");
  Rig rig{topology};
  BOOST_TEST(rig.left("a", "L", 1) == "a:L+L@1");
  BOOST_TEST(rig.left("a", null, 2) == "a:null@2");
}

BOOST_AUTO_TEST_CASE(joins_and_groups_take_serdes) {
  const auto joiner = [](const Boxed& left, const Boxed& right) { return *left.text + *right.text; };
  const auto initial = [](const Boxed& row) { return row.text->substr(0, 1); };
  const auto keep = [](const Boxed& row, const std::string& /*so_far*/) { return *row.text; };
  const auto left = table("left");
  const auto right = table("right");
  const millrace::JoinOptions<std::string, Boxed, Boxed> boxes{.left_serde = BoxedSerde{},
                                                               .right_serde = BoxedSerde{}};
  left.map_values(box).join(right.map_values(box), joiner, {}, boxes).to("out");
  left.map_values(box).foreign_key_join(right.map_values(box), initial, joiner, {}, boxes).to("foreign");
  left.map_values(box)
      .group_by(initial)
      .with_serdes({.value_serde = BoxedSerde{}})
      .aggregate("", keep, keep)
      .to("groups");
  Rig rig{topology};
  rig.right("a", "R", 1);
  BOOST_TEST(rig.left("a", "ab", 1) == "a:abR@1");
  BOOST_TEST(rig.output("foreign") == "a:abR@1");
  BOOST_TEST(rig.output("groups") == "a:ab@1");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(group_by, Fixture)

BOOST_AUTO_TEST_CASE(the_old_value_is_subtracted_before_the_new_one_is_added) {
  const auto add = [](const std::string& so_far, const std::string& value) { return so_far + "+" + value; };
  const auto subtract = [](const std::string& so_far, const std::string& value) {
    return so_far + "-" + value;
  };
  table("left").group_by(Initial{}).reduce(add, subtract).to("out");
  Rig rig{topology, {.keep_every_update = true}};
  BOOST_TEST(rig.left("k", "a1", 5) == "a:a1@5");
  BOOST_TEST(rig.left("k", "a2", 3) == "a:a1-a1+a2@5");
  rig.restart(false);
  BOOST_TEST(rig.left("k", "b3", 6) == "a:a1-a1+a2-a2@6 b:b3@6");
  BOOST_TEST(rig.left("k", "-", 7) == "b:b3-b3@7");
  BOOST_TEST(rig.left("k", null, 8) == "");
  BOOST_TEST(rig.dropped(DropReason::null_key) == 1U);
}

// Kafka Streams subtracts each new count's initial 0, which leaves -1 rows in that group.
BOOST_AUTO_TEST_CASE(an_aggregates_initial_value_is_never_subtracted) {
  const auto parity = [](std::int64_t count) { return count % 2 == 0 ? "even" : "odd"; };
  const auto as_text = [](std::int64_t count) { return std::to_string(count); };
  stream("left").group_by_key().count().group_by(parity).count().map_values(as_text).to("out");
  Rig rig{topology};
  BOOST_TEST(rig.left("a", "v") == "odd:1@0");
  BOOST_TEST(rig.left("a", "v") == "odd:0@0 even:1@0");
  BOOST_TEST(rig.left("b", "v") == "odd:1@0");
}

BOOST_AUTO_TEST_CASE(counts_and_sums_follow_rows_between_groups_and_partitions) {
  const auto users = table("left");
  const auto by_region = users.group_by(
      [](const std::string& user, const std::string& region) { return std::pair{region, std::ssize(user)}; });
  by_region.count("users");
  by_region.reduce(std::plus<>{}, std::minus<>{}, "letters");
  Rig rig{topology, {.partitions = 3}};
  for (const TextRecord& update : std::vector<TextRecord>{
           {"u1", "asia"}, {"u22", "europe"}, {"u333", "europe"}, {"u1", "europe"}, {"u22", null}}) {
    rig.write("left", update);
  }
  using Rows = std::vector<std::pair<std::string, std::int64_t>>;
  BOOST_CHECK((rig.store<std::string, std::int64_t>("users").all() == Rows{{"asia", 0}, {"europe", 2}}));
  BOOST_CHECK((rig.store<std::string, std::int64_t>("letters").all() == Rows{{"asia", 0}, {"europe", 6}}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace joins
