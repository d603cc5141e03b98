#include "tests/simulation/world/seed.hpp"

#include <fmt/core.h>

#include "tests/simulation/world/results.hpp"
#include "tests/simulation/world/storm.hpp"

namespace simulation {
namespace {

using namespace std::chrono_literals;

constexpr std::int32_t input_records = 120;
constexpr Micros storm_length = 20s;
// A task keeps off a node where it failed for two minutes.
constexpr Micros patience = 3min;

Setup choose_setup(Chaos& chaos) {
  static constexpr std::array<std::size_t, 4> standbys{0, 1, 1, 2};
  static constexpr std::array<std::size_t, 3> tick_records{1, 3, 64};
  // With the least, every epoch goes to the store at once, and caches keep nothing.
  static constexpr std::array<std::size_t, 3> memory{1 << 10, 64 << 10, 1 << 20};
  return {.job = chaos.pick(jobs::determined),
          .partitions = static_cast<std::int32_t>(1 + chaos.below(3)),
          .standbys = chaos.pick(standbys),
          .keep_every_update = chaos.one_in(3),
          .tick_records = chaos.pick(tick_records),
          .memory = chaos.pick(memory)};
}

void await_results(World& world, const Results& expected) {
  const auto flaw = [&] {
    const std::string disorder = world.disorder();
    return disorder.empty() ? difference(expected, results_of(world)) : disorder;
  };
  // Twice in a row, so that what would come twice has had the time to.
  int good_looks = 0;
  for (const Micros end = world.now() + patience; good_looks < 2 && world.trace.flaw.empty();) {
    world.run(2s);
    const std::string found = flaw();
    good_looks = found.empty() ? good_looks + 1 : 0;
    if (!found.empty() && world.now() >= end) world.trace.fail(found);
  }
}

}  // namespace

Outcome run_seed(std::uint64_t seed) {
  Chaos choices{~seed};
  const Setup setup = choose_setup(choices);
  const std::vector<Input> input = make_input(*setup.job, input_records, choices);
  const Results expected = undisturbed_results(setup, input);

  World world{seed, setup};
  world.trace.say(fmt::format("{}: partitions {}, standbys {}, every update {}, tick {}, memory {}",
                              setup.job->name, setup.partitions, setup.standbys, setup.keep_every_update,
                              setup.tick_records, setup.memory));
  Storm storm{world, 1 + choices.below(3)};
  world.feed(input, storm_length);
  world.run(storm_length);
  storm.calm();
  await_results(world, expected);
  return {std::move(world.trace), std::move(world.chaos.tally)};
}

}  // namespace simulation
