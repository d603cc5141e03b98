#include "tests/simulation/world/results.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "millrace/runtime/log/read_to_end.hpp"

namespace simulation {

using namespace millrace;
using namespace std::chrono_literals;

namespace {

std::string printable(NullableBytes bytes) { return bytes ? absl::CHexEscape(std::string{*bytes}) : "null"; }

}  // namespace

Results results_of(World& world) {
  Results results;
  for (const auto& output : world.setup.job->outputs) {
    const Promise promise = output.second;
    read_to_end(*world.ledger.log, {output.first, 0}, 0, [&](const LogRecord& record) {
      std::vector<std::string>& values = results[output.first + ", key " + printable(record.key)];
      if (promise == Promise::last_value) values.clear();
      values.push_back(printable(record.value));
      if (promise == Promise::sequence) values.back() += "@" + std::to_string(record.timestamp);
      if (promise == Promise::values_in_any_order) std::ranges::sort(values);
    });
  }
  return results;
}

Results undisturbed_results(const Setup& setup, const std::vector<Input>& input) {
  World world{0, {.job = setup.job, .partitions = setup.partitions}};
  world.feed(input, 1ms);
  world.add_node();
  world.run(4s);
  for (const auto& [topic, promise] : setup.job->outputs) {
    if (world.ledger.log->ends(std::array{TopicPartition{topic, 0}}, End::stable).front() == 0)
      throw std::runtime_error{"a run without faults writes nothing to " + topic + "\n" +
                               world.trace.story()};
  }
  return results_of(world);
}

std::string difference(const Results& expected, const Results& found) {
  const auto [wanted, got] = std::ranges::mismatch(expected, found);
  if (wanted == expected.end() && got == found.end()) return {};
  if (got == found.end() || (wanted != expected.end() && wanted->first < got->first))
    return wanted->first + " is missing";
  if (wanted == expected.end() || got->first < wanted->first) return got->first + " should not be there";
  return fmt::format("{} has [{}], not [{}]", got->first, fmt::join(got->second, ", "),
                     fmt::join(wanted->second, ", "));
}

}  // namespace simulation
