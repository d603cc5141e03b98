#include <random>

#include "rig.hpp"

namespace joins {
namespace {

Content plain_join(const Content& left, const Content& right, bool is_inner) {
  Content joined;
  for (const auto& [key, value] : left) {
    const auto partner = right.find(Initial{}(value).value_or("none"));
    if (partner != right.end()) {
      joined[key] = Pair{}(value, partner->second);
    } else if (!is_inner) {
      joined[key] = Pair{}(value, null);
    }
  }
  return joined;
}

BOOST_FIXTURE_TEST_SUITE(foreign_key_join, Fixture)

BOOST_AUTO_TEST_CASE(a_foreign_key_that_comes_and_goes_gives_nothing_then_the_row_then_a_tombstone) {
  table("left").foreign_key_join(table("right"), Initial{}, Pair{}, "joined").to("out");
  Rig rig{topology, {.partitions = 3}};
  rig.right("f", "R", 5);
  BOOST_TEST(rig.left("k", "-", 1) == "");
  BOOST_TEST(rig.left("k", "f", 2) == "k:f+R@5");
  BOOST_TEST(rig.left("k", "-", 3) == "k:null@3");
  BOOST_TEST(rig.right("f", "S", 6) == "");

  rig.left("k", null, 7);
  rig.right("f", null, 8);
  for (const char* store : {"joined", "joined-keys", "joined-right"}) BOOST_TEST(rig.live_rows(store) == 0U);
}

BOOST_AUTO_TEST_CASE(a_changed_foreign_key_wins_whatever_the_order_of_delivery) {
  table("left").foreign_key_left_join(table("right"), Initial{}, Pair{}).to("out");
  BOOST_REQUIRE(millrace::partition_for("a", 3) != millrace::partition_for("b", 3));
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Rig rig{topology, {.partitions = 3, .batch_records = 1, .schedule_seed = seed}};
    rig.right("a", "A");
    rig.right("b", "B");
    rig.enqueue("left", TextRecord{"k", "a", 1});
    rig.enqueue("left", TextRecord{"k", "b", 2});
    rig.enqueue("right", TextRecord{"a", "changed", 3});
    rig.run();
    BOOST_TEST(rig.content().at("k") == "b+B", "seed " << seed);
  }
}

// Kafka Streams' result can differ from this.
BOOST_AUTO_TEST_CASE(the_result_is_the_join_of_the_inputs_under_any_schedule) {
  const auto left = table("left");
  const auto right = table("right");
  left.foreign_key_join(right, Initial{}, Pair{}, "inner").to("inner");
  left.foreign_key_left_join(right, Initial{}, Pair{}, "outer").to("out");
  left.foreign_key_join(left, Initial{}, Pair{}, "self").to("self");

  for (unsigned seed = 1; seed <= 60; ++seed) {
    std::mt19937 random{seed};
    const auto letter = [&](std::string_view from) { return std::string(1, from[random() % from.size()]); };
    Rig rig{topology,
            {.partitions = static_cast<std::int32_t>(1 + seed % 4),
             .batch_records = 1 + seed % 5,
             .schedule_seed = seed}};
    std::map<std::string, Content> inputs;
    for (int step = 1; step <= 60; ++step) {
      const std::string topic = random() % 3 == 0 ? "right" : "left";
      const Text value = random() % 5 == 0 ? Text{} : letter("abcd-") + std::to_string(step);
      const TextRecord update{letter("abcde"), value, static_cast<Timestamp>(random() % 50)};
      rig.enqueue(topic, update);
      Rig::apply(inputs[topic], *update.key, value);
      if (step % 15 != 0) continue;
      rig.run();
      BOOST_TEST_CONTEXT("seed " << seed << ", step " << step) {
        BOOST_CHECK(rig.content("inner") == plain_join(inputs["left"], inputs["right"], true));
        BOOST_CHECK(rig.content("out") == plain_join(inputs["left"], inputs["right"], false));
        BOOST_CHECK(rig.content("self") == plain_join(inputs["left"], inputs["left"], true));
      }
      if (step == 30) rig.restart(seed % 2 == 0);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_tables_may_differ_in_key_type_and_partition_count) {
  const auto orders = table("left");
  const auto customers = topology.table<std::int32_t, std::string>("right");
  const auto customer_of = [](const std::string& id, const std::string& /*order*/) { return std::stoi(id); };
  orders.foreign_key_join(customers, customer_of, Pair{}).to("out");
  Rig rig{topology, {.topics = {{"left", 2}, {"right", 5}}}};
  for (std::int32_t id = 0; id < 8; ++id) {
    const std::string key = std::to_string(id) + "/1";
    rig.left(key, "L");
    rig.write("right", millrace::Record<std::int32_t, std::string>{id, "R", 1});
    BOOST_TEST(rig.output() == key + ":L+R@1");
  }
}

BOOST_AUTO_TEST_CASE(a_new_subscriber_costs_the_same_however_many_there_are) {
  table("left").foreign_key_join(table("right"), Initial{}, Pair{}, "joined").to("out");
  Rig rig{topology};
  const auto logged_bytes = [&] {
    std::size_t bytes = 0;
    for (const TextRecord& row : rig.read<std::string, std::string>(rig.changelog("joined-right"))) {
      bytes += row.key->size() + row.value->size();
    }
    return bytes;
  };
  rig.right("a", "R");
  logged_bytes();
  rig.left("first", "a");
  const std::size_t for_first = logged_bytes();

  constexpr std::size_t many = 20'000;
  for (std::size_t key = 0; key < many; ++key) rig.enqueue("left", TextRecord{std::to_string(key), "a"});
  rig.run();
  BOOST_TEST(rig.lines().size() == many);
  logged_bytes();
  BOOST_TEST(rig.left("final", "a") == "final:a+R@0");
  BOOST_TEST(logged_bytes() == for_first);
  rig.write("right", TextRecord{"a", "S"});
  BOOST_TEST(rig.lines().size() == many + 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace joins
