// Times Millrace's features one by one: see README.md.
#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "baseline.hpp"

// NOLINTBEGIN
ABSL_FLAG(std::string, filter, "", "Only the cases whose names hold this text");
ABSL_FLAG(double, scale, 1, "Multiplies the records and keys of the ranking's large input");
ABSL_FLAG(std::string, save, "", "Save a baseline in this file, instead of ranking");
ABSL_FLAG(std::string, compare, "", "Compare with the baseline in this file, instead of ranking");
// NOLINTEND

namespace width {
namespace {

Cases chosen_cases(const std::string& filter) {
  Cases cases;
  for (const auto add : {add_stream_cases, add_aggregate_cases, add_window_cases, add_join_cases,
                         add_store_cases, add_serde_cases, add_query_cases, add_tool_cases}) {
    add(cases);
  }
  std::erase_if(cases, [&](const Case& each) { return !each.name.contains(filter); });
  check(!cases.empty(), "no case has such a name");
  for (Case& each : cases) {
    each.run = [run = each.run, name = each.name](Size size) {
      try {
        return run(size);
      } catch (const std::exception& error) {
        throw std::runtime_error{name + ": " + error.what()};
      }
    };
  }
  return cases;
}

void rank(const Cases& cases, double scale) {
  check(scale >= 0.1, "the scale must be at least 0.1");
  const Size small{200'000, 100};
  const Size large{static_cast<std::int64_t>(400'000 * scale), static_cast<std::int64_t>(100'000 * scale)};
  std::vector<std::pair<double, std::string>> rows;
  for (const Case& each : cases) {
    const Cost few = each.run(small);
    const Cost many = each.run(large);
    rows.emplace_back(std::max(few.cpu, many.cpu),
                      fmt::format("| {} | {} | {:.0f} | {:.0f} | {:.0f} |", each.name, each.unit, few.cpu,
                                  many.cpu, many.wall));
  }
  std::ranges::sort(rows, std::greater{});
  fmt::print("Nanoseconds for each unit. Small is {} records of {} keys, and large {} of {}.\n\n",
             small.records, small.keys, large.records, large.keys);
  fmt::print("| Case | Unit | CPU, small | CPU, large | Wall time, large |\n|---|---|--:|--:|--:|\n");
  for (const auto& [cost, row] : rows) fmt::print("{}\n", row);
}

}  // namespace
}  // namespace width

int main(int argc, char** argv) {
  try {
    width::check(absl::ParseCommandLine(argc, argv).size() == 1, "it takes only flags: see --helpfull");
    const width::Cases cases = width::chosen_cases(absl::GetFlag(FLAGS_filter));
    if (const std::string baseline = absl::GetFlag(FLAGS_compare); !baseline.empty())
      return width::keeps_to_baseline(cases, baseline) ? 0 : 1;
    if (const std::string baseline = absl::GetFlag(FLAGS_save); !baseline.empty()) {
      width::save_baseline(cases, baseline);
    } else {
      width::rank(cases, absl::GetFlag(FLAGS_scale));
    }
  } catch (const std::exception& error) {
    std::cerr << "millrace-width: " << error.what() << '\n';
    return 2;
  }
}
