#define BOOST_TEST_MODULE topology
#include "topology.hpp"

#include <boost/test/unit_test.hpp>

BOOST_AUTO_TEST_CASE(CountsGoOnAfterARestart) {
  millrace::TestDriver driver{make_topology()};
  driver.write<std::string, std::string>("lines", {.value = "to be or not to be"});
  driver.restart();
  driver.write<std::string, std::string>("lines", {.value = "be"});

  const auto updates = driver.read<std::string, std::int64_t>("word-counts");
  BOOST_TEST_REQUIRE(!updates.empty());
  BOOST_TEST(updates.back().key.value() == "be");
  BOOST_TEST(updates.back().value.value() == 3);
  BOOST_TEST((driver.store<std::string, std::int64_t>("counts").get("to") == 2));
}
