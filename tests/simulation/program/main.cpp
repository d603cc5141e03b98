#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "tests/simulation/world/seed.hpp"

int main(int argc, char** argv) {
  CLI::App app{"Runs a simulated cluster under each seed's faults. Exits with 1 if any seed shows a flaw."};
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  bool prints_log = false;
  app.add_option("first", first, "The first seed")->required()->check(CLI::PositiveNumber);
  app.add_option("last", last, "The last seed, if there are several")->check(CLI::PositiveNumber);
  app.add_flag("--log", prints_log, "Print each fault and each node's log, with the time in milliseconds");
  app.callback([&] {
    if (last == 0) last = first;
    if (last < first) throw CLI::ValidationError{"last", "it is less than the first"};
  });
  CLI11_PARSE(app, argc, argv);

  simulation::Tally tally;
  simulation::Trace all;
  std::uint64_t flawed = 0;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const simulation::Outcome outcome = simulation::run_seed(seed);
    all.mix(outcome.trace.digest);
    for (const auto& [name, count] : outcome.tally) tally[name] += count;
    if (prints_log) fmt::print("{}", outcome.trace.story());
    if (outcome.trace.flaw.empty()) continue;
    ++flawed;
    fmt::print("seed {}: {}\n", seed, outcome.trace.flaw);
  }
  for (const auto& [name, count] : tally) fmt::print("{:>10} {}\n", count, name);
  fmt::print("{} seeds, {} with a flaw, digest {:016x}\n", last - first + 1, flawed, all.digest);
  return flawed == 0 ? 0 : 1;
}
