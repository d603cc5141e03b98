#include "baseline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <unordered_map>

namespace width {
namespace {

using Baseline = std::map<std::string, double>;

constexpr Size size{40'000, 4'000};
constexpr int saved_rounds = 3;
constexpr int most_rounds = 6;
constexpr double tolerance = 1.4;

/// Work like an operator's that uses nothing of Millrace, so it slows down only when the machine does.
double calibration() {
  constexpr std::int64_t steps = 60'000;
  std::unordered_map<std::string, std::int64_t> counts;
  const Cost cost = cost_of(steps, [&] {
    for (std::int64_t step = 0; step < steps; ++step) ++counts[std::to_string(step * 7919 % size.keys)];
  });
  check(std::ssize(counts) == size.keys, "the calibration is wrong");
  return cost.cpu;
}

double relative_cost(const Case& each) {
  const double before = calibration();
  const double cpu = each.run(size).cpu;
  return cpu / std::min(before, calibration());
}

Baseline read_baseline(const std::filesystem::path& file) {
  Baseline baseline;
  std::ifstream in{file};
  std::string name;
  for (double cost = 0; in >> cost >> std::ws && std::getline(in, name);) baseline[name] = cost;
  return baseline;
}

}  // namespace

void save_baseline(const Cases& cases, const std::filesystem::path& file) {
  std::map<std::string, std::vector<double>> costs;
  for (int round = 0; round < saved_rounds; ++round) {
    for (const Case& each : cases) costs[each.name].push_back(relative_cost(each));
  }
  Baseline baseline = read_baseline(file);
  for (auto& [name, rounds] : costs) {
    std::ranges::sort(rounds);
    baseline[name] = rounds[saved_rounds / 2];
  }
  std::ofstream out{file};
  for (const auto& [name, cost] : baseline) out << cost << ' ' << name << '\n';
  check(out.flush().good(), "can't write the baseline");
  fmt::print("Saved {} cases in {}.\n", cases.size(), file.string());
}

bool keeps_to_baseline(const Cases& cases, const std::filesystem::path& file) {
  const Baseline baseline = read_baseline(file);
  std::vector<std::pair<const Case*, double>> suspects;
  for (const Case& each : cases) {
    if (!baseline.contains(each.name)) {
      throw std::runtime_error{
          fmt::format("{} has no figure for '{}': run bench/quick --save first", file.string(), each.name)};
    }
    suspects.emplace_back(&each, HUGE_VAL);
  }
  // Noise passes and a regression stays, so a case is cleared by its first good round.
  for (int round = 0; round < most_rounds; ++round) {
    for (auto& [each, best] : suspects) best = std::min(best, relative_cost(*each) / baseline.at(each->name));
    std::erase_if(suspects, [](const auto& suspect) { return suspect.second <= tolerance; });
  }
  for (const auto& [each, best] : suspects) fmt::print("{}: {:.1f} times its baseline\n", each->name, best);
  fmt::print("{} of {} cases are clearly slower.\n", suspects.size(), cases.size());
  return suspects.empty();
}

}  // namespace width
