#include <algorithm>

#include "script.hpp"

namespace {

/// Orders, whose values name a product or are `none`, joined with the products' prices.
Topology priced_orders() {
  Topology topology{"test"};
  const auto prices = topology.global_table<std::string, std::int64_t>("prices");
  const auto product_of = [](const std::string& order) {
    return order == "none" ? std::nullopt : std::optional{order};
  };
  const auto orders = topology.stream<std::string, std::string>("orders");
  orders
      .join(prices, product_of,
            [](const std::string& order, std::int64_t price) { return order + " " + std::to_string(price); })
      .to("priced");
  orders
      .left_join(prices, product_of,
                 [](const Text& key, const Text&, const std::optional<std::int64_t>& price) {
                   return key + " " + std::to_string(price.value_or(-1));
                 })
      .to("all");
  return topology;
}

void set_price(TestDriver& driver, MaybeText product, std::optional<std::int64_t> price) {
  driver.write<Text, std::int64_t>("prices", {std::move(product), price});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(global_tables)

BOOST_AUTO_TEST_CASE(every_task_finds_every_key_without_a_repartition) {
  BOOST_TEST(!priced_orders().describe().contains("repartition"));
  TestDriver driver{priced_orders(), {.topics = {{"prices", 5}, {"orders", 3}}}};
  Lines expected;
  for (int number = 0; number < 10; ++number) {
    const Text text = std::to_string(number);
    set_price(driver, "p" + text, 7);
    enqueue(driver, "orders", "o" + text, "p" + text);
    expected.push_back(("o" + text).append("=p" + text).append(" 7"));
  }
  driver.run();
  Lines lines = lines_of(driver, "priced");
  std::ranges::sort(lines);
  check_lines(lines, expected);
}

BOOST_AUTO_TEST_CASE(a_join_follows_updates_and_deletions_through_restarts) {
  TestDriver driver{priced_orders()};
  for (int step = 0;
       const std::optional<std::int64_t> price : {std::optional<std::int64_t>{}, {1}, {2}, {}, {3}, {4}}) {
    set_price(driver, "tea", price);
    if (++step > 3) driver.restart(step % 2 == 0);
    write(driver, "orders", "o", "tea");
  }
  check_lines(lines_of(driver, "priced"), {"o=tea 1", "o=tea 2", "o=tea 3", "o=tea 4"});
  check_lines(lines_of(driver, "all"), {"o=o -1", "o=o 1", "o=o 2", "o=o -1", "o=o 3", "o=o 4"});
}

BOOST_AUTO_TEST_CASE(nulls_are_joined_or_counted) {
  TestDriver driver{priced_orders()};
  set_price(driver, "tea", 1);
  set_price(driver, std::nullopt, 2);
  write(driver, "orders", std::nullopt, "tea");
  write(driver, "orders", "o", "none");
  write(driver, "orders", "o", std::nullopt);
  check_lines(lines_of(driver, "priced"), {"null=tea 1"});
  check_lines(lines_of(driver, "all"), {"null= 1", "o=o -1"});
  BOOST_TEST(driver.dropped(millrace::DropReason::null_key) == 2);
  BOOST_TEST(driver.dropped(millrace::DropReason::null_value) == 2);
}

BOOST_AUTO_TEST_CASE(it_is_queried_like_a_store) {
  TestDriver driver{priced_orders(), {.partitions = 3}};
  for (const char* product : {"a", "ab", "b", "c"}) set_price(driver, product, 1);
  set_price(driver, "b", std::nullopt);
  const auto prices = driver.store<Text, std::int64_t>("prices");
  BOOST_TEST((prices.get("ab") == 1 && !prices.get("b")));
  const std::vector<std::pair<Text, std::int64_t>> expected{{"c", 1}, {"ab", 1}, {"a", 1}};
  BOOST_TEST((prices.all({.reverse = true}) == expected));
}

BOOST_AUTO_TEST_CASE(an_unreadable_row_names_its_topic_and_key) {
  TestDriver driver{priced_orders()};
  write(driver, "prices", "tea", "cheap");
  check_error([&] { write(driver, "orders", "o", "tea"); }, {"key 'tea'", "topic 'prices'", "integer"});
}

BOOST_AUTO_TEST_CASE(its_topic_and_name_are_its_own) {
  Topology topology = priced_orders();
  check_error([&] { topology.stream<Text, Text>("prices"); }, {"'prices' has two sources"});
  check_error([&] { topology.global_table<Text, Text>("orders"); }, {"'orders' has two sources"});
  check_error([&] { topology.key_value_store<Text, Text>("prices"); }, {"two stores are called 'prices'"});
}

BOOST_AUTO_TEST_SUITE_END()
