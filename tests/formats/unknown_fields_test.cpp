#include <map>
#include <millrace/proto/json.hpp>
#include <millrace/runtime/testing/test_driver.hpp>

#include "tests/formats/expect.hpp"

using namespace millrace;

namespace unknown_fields_test {

using Text = std::string;

struct OldTotal {
  std::int64_t count = 0;

  void add(std::int64_t /*amount*/) { ++count; }
};
BOOST_DESCRIBE_STRUCT(OldTotal, (), (count))

struct NewTotal {
  std::int64_t count = 0;
  std::int64_t cents = 0;

  static constexpr std::array fields_with_defaults{"cents"};

  void add(std::int64_t amount) {
    ++count;
    cents += amount;
  }
};
BOOST_DESCRIBE_STRUCT(NewTotal, (), (count, cents))

/// A negative amount changes an existing list element.
template <class Total>
struct Nested {
  Total direct;
  Total with_default;
  std::optional<Total> optional;
  std::map<Text, Total> by_name;
  std::vector<Total> history;

  static constexpr std::array fields_with_defaults{"with_default"};

  void add(std::int64_t amount) {
    if (amount < 0) return history.front().add(amount);
    direct.add(amount);
    with_default.add(amount);
    with_default.count = 0;
    (optional ? *optional : optional.emplace()).add(amount);
    by_name["all"].add(amount);
    by_name[std::to_string(amount)].add(amount);
    history.emplace(history.begin())->add(amount);
  }

  BOOST_DESCRIBE_CLASS(Nested, (), (direct, with_default, optional, by_name, history), (), ())
};

template <class Total>
void add_amount(std::int64_t amount, Total& total) {
  total.add(amount);
}

template <class Total>
Topology make_aggregate() {
  Topology topology{"totals"};
  topology.stream<Text, std::int64_t>("amounts").group_by_key().aggregate(Total{}, add_amount<Total>,
                                                                          "totals");
  return topology;
}

template <class Total, class Windows = TumblingWindows>
Topology make_window_aggregate() {
  using std::chrono::hours;
  Topology topology{"totals"};
  topology.stream<Text, std::int64_t>("amounts")
      .group_by_key()
      .windowed_by(Windows{.size = hours{1}, .grace = hours{1}})
      .aggregate(Total{}, add_amount<Total>, "totals")
      .to("out");
  return topology;
}

template <class Total>
Topology make_session_aggregate() {
  using std::chrono::hours;
  Topology topology{"totals"};
  topology.stream<Text, std::int64_t>("amounts")
      .group_by_key()
      .windowed_by(SessionWindows{.gap = hours{1}, .grace = hours{1}})
      .aggregate(
          Total{}, add_amount<Total>,
          [](const Text& /*key*/, const Total& /*earlier*/, const Total& later) { return later; }, "totals")
      .to("out");
  return topology;
}

template <class Total>
Topology make_table_join() {
  Topology topology{"totals"};
  topology.table<Text, Total>("left")
      .join(topology.table<Text, Total>("right"),
            [](const Total& /*left*/, const Total& right) { return right; })
      .to("out");
  return topology;
}

void write_amount(TestDriver& driver, std::int64_t amount, Timestamp timestamp = 0) {
  driver.write<Text, std::int64_t>("amounts", {"ann", amount, timestamp});
}

/// Adds 500 with `upgraded`, 0 twice with `previous`, and 7 with `upgraded`.
void roll_back_and_forward(TestDriver& driver, const Topology& previous, const Topology& upgraded) {
  write_amount(driver, 500);
  driver.restart(previous);
  write_amount(driver, 0);
  write_amount(driver, 0);
  driver.restart(upgraded);
  driver.restart(false);
  write_amount(driver, 7);
}

NewTotal read_last_total(TestDriver& driver) {
  return driver.read<Text, NewTotal>("out").back().value.value();
}

BOOST_AUTO_TEST_SUITE(unknown_fields)

BOOST_AUTO_TEST_CASE(an_aggregate_survives_a_rollback) {
  for (const char* dead_letter_topic : {"", "dead-letters"}) {
    TestDriver driver{make_aggregate<NewTotal>(), {.dead_letter_topic = dead_letter_topic}};
    roll_back_and_forward(driver, make_aggregate<OldTotal>(), make_aggregate<NewTotal>());
    const NewTotal total = driver.store<Text, NewTotal>("totals").get("ann").value();
    BOOST_TEST(total.cents == 507);
    BOOST_TEST(total.count == 4);
  }
}

BOOST_AUTO_TEST_CASE(nested_structs_survive_a_rollback) {
  using Total = Nested<NewTotal>;
  TestDriver driver{make_aggregate<Total>()};
  roll_back_and_forward(driver, make_aggregate<Nested<OldTotal>>(), make_aggregate<Total>());
  const Total total = driver.store<Text, Total>("totals").get("ann").value();
  BOOST_TEST(total.direct.cents == 507);
  BOOST_TEST(total.with_default.cents == 507);
  BOOST_TEST(total.optional.value().cents == 507);
  BOOST_TEST(total.by_name.at("all").cents == 507);
  BOOST_TEST(total.by_name.at("0").cents == 0);
  std::int64_t history_cents = 0;
  for (const NewTotal& element : total.history) history_cents += element.cents;
  BOOST_TEST(history_cents == 507);
}

BOOST_AUTO_TEST_CASE(a_changed_list_element_waits_for_the_upgrade) {
  using Total = Nested<NewTotal>;
  TestDriver driver{make_aggregate<Total>()};
  write_amount(driver, 500);
  driver.restart(make_aggregate<Nested<OldTotal>>());
  expect_error<Error>("upgrade this node", [&] { write_amount(driver, -1); });
  driver.restart(make_aggregate<Total>());
  BOOST_TEST((driver.store<Text, Total>("totals").get("ann").value().history.at(0).cents == 499));
}

BOOST_AUTO_TEST_CASE(a_window_survives_a_rollback) {
  TestDriver driver{make_window_aggregate<NewTotal>()};
  roll_back_and_forward(driver, make_window_aggregate<OldTotal>(), make_window_aggregate<NewTotal>());
  BOOST_TEST(read_last_total(driver).cents == 507);
}

BOOST_AUTO_TEST_CASE(a_new_sliding_window_waits_for_the_upgrade) {
  constexpr Timestamp start = 10'000'000;
  TestDriver driver{make_window_aggregate<NewTotal, SlidingWindows>()};
  write_amount(driver, 500, start);
  driver.restart(make_window_aggregate<OldTotal, SlidingWindows>());
  expect_error<Error>("upgrade this node", [&] { write_amount(driver, 7, start + 1); });
  driver.restart(make_window_aggregate<NewTotal, SlidingWindows>());
  std::int64_t max_cents = 0;
  for (const auto& record : driver.read<Text, NewTotal>("out"))
    max_cents = std::max(max_cents, record.value->cents);
  BOOST_TEST(max_cents == 507);
}

BOOST_AUTO_TEST_CASE(a_session_merge_waits_for_the_upgrade) {
  TestDriver driver{make_session_aggregate<NewTotal>()};
  write_amount(driver, 500);
  driver.restart(make_session_aggregate<OldTotal>());
  expect_error<Error>("upgrade this node", [&] { write_amount(driver, 0, 1); });
  driver.restart(make_session_aggregate<NewTotal>());
  write_amount(driver, 7, 2);
  BOOST_TEST(read_last_total(driver).cents == 507);
}

BOOST_AUTO_TEST_CASE(the_other_side_of_a_table_join_survives_a_rollback) {
  TestDriver driver{make_table_join<NewTotal>()};
  driver.write<Text, NewTotal>("right", {"ann", NewTotal{1, 507}});
  driver.restart(make_table_join<OldTotal>());
  driver.write<Text, NewTotal>("left", {"ann", NewTotal{2, 0}});
  driver.restart(make_table_join<NewTotal>());
  driver.write<Text, NewTotal>("left", {"ann", NewTotal{3, 0}});
  BOOST_TEST(read_last_total(driver).cents == 507);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace unknown_fields_test
