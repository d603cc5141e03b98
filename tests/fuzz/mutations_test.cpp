#include <absl/strings/escaping.h>

#include <array>
#include <boost/test/unit_test.hpp>
#include <random>

#include "tests/fuzz/target.hpp"

namespace {

using namespace millrace::fuzz;
using namespace std::string_view_literals;

constexpr int mutations_per_target = 400;

std::string mutated(std::string input, std::mt19937& random) {
  constexpr std::array edges{
      "\0"sv, "\xff"sv, "\xff\xff\xff\xff\xff\xff\xff\xff\x7f"sv, "-"sv, "99999999999999999999"sv, "\""sv,
      "\\"sv, "\r\n"sv};
  do {
    const std::size_t at = random() % (input.size() + 1);
    const std::size_t size = 1 + (random() % 8);
    switch (random() % 5) {
      case 0: input.erase(at, size); break;
      case 1: input.insert(at, input.substr(random() % (input.size() + 1), 4 * size)); break;
      case 2: input.replace(at, size % 2, edges[random() % edges.size()]); break;
      case 3: input.resize(at); break;
      default: input.replace(at, 1, 1, static_cast<char>(random()));
    }
  } while (random() % 3 == 0);
  return input;
}

bool run(const Target& target, const std::string& input) {
  try {
    return target.run(input);
  } catch (const std::exception& error) {
    BOOST_ERROR(target.name << ", given \"" << absl::CHexEscape(input) << "\": " << error.what());
    return false;
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_target_takes_its_seeds_and_bears_their_mutations) {
  for (const Target& target : all_targets()) {
    BOOST_REQUIRE(!target.seeds.empty());
    for (const std::string& seed : target.seeds)
      BOOST_TEST(run(target, seed), target.name << " refuses its seed " << absl::CHexEscape(seed));
    for (const std::string& input : target.kept) run(target, input);
    std::mt19937 random{1};
    for (int round = 0; round < mutations_per_target; ++round)
      run(target, mutated(target.seeds[round % target.seeds.size()], random));
  }
}
