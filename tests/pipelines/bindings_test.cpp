#include <boost/test/unit_test.hpp>

#include "millrace/runtime/testing/test_driver.hpp"

namespace {

using namespace millrace;
using Text = std::string;

Topology greeter() {
  Topology topology{"greeter"};
  const auto names = topology.global_table<Text, Text>("names");
  topology.stream<Text, Text>("visits")
      .join(
          names, [](const Text& key, const Text& /*value*/) { return key; },
          [](const Text& greeting, const Text& name) { return greeting + " " + name; })
      .to("greetings");
  return topology;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(bindings)

BOOST_AUTO_TEST_CASE(names_are_topics_unless_they_are_bound) {
  for (const Bindings& bindings :
       {Bindings{}, Bindings{{"names", "people"}, {"visits", "greetings"}, {"greetings", "visits"}}}) {
    const auto topic = [&](const Text& name) { return bindings.empty() ? name : bindings.at(name); };
    TestDriver driver{greeter(), {.bindings = bindings}};
    driver.write<Text, Text>(topic("names"), {"1", "Ada"});
    driver.write<Text, Text>(topic("visits"), {"1", "hello"});
    const auto records = driver.read<Text, Text>(topic("greetings"));
    BOOST_REQUIRE(records.size() == 1);
    BOOST_TEST(*records[0].value == "hello Ada");
    BOOST_TEST(std::ranges::count(driver.topics(), "names") == (bindings.empty() ? 1 : 0));
  }
}

BOOST_AUTO_TEST_CASE(bindings_that_cannot_work_are_refused) {
  for (const Bindings& bindings :
       {Bindings{{"visit", "x"}}, Bindings{{"visits", ""}}, Bindings{{"visits", "names"}}})
    BOOST_CHECK_THROW((TestDriver{greeter(), {.bindings = bindings}}), SetupError);
}

BOOST_AUTO_TEST_SUITE_END()
