#include "comparison.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace scenarios {

Output Canonical::operator()(Output output) {
  for (auto& [topic, rows] : output) {
    const auto sink = sinks_.find(topic);
    if (sink == sinks_.end()) throw std::runtime_error("no sink writes the topic '" + topic + "'");
    const std::string& compare = sink->second;
    if (compare == "table") {
      rows = changes(topic, rows);
    } else if (compare != "sequence" && compare != "multiset") {
      throw std::runtime_error("unknown comparison '" + compare + "'");
    } else if (compare == "multiset" || any_order_) {
      std::ranges::sort(rows);
    }
  }
  std::erase_if(output, [](const auto& topic) { return topic.second.empty(); });
  return output;
}

std::vector<Row> Canonical::changes(const std::string& topic, const std::vector<Row>& updates) {
  std::map<Text, Text> last;
  for (const Row& row : updates) last[row.key] = row.value;
  std::vector<Row> changed;
  for (const auto& [key, value] : last) {
    if (std::exchange(tables_[topic][key], value) != value) changed.push_back({key, value, std::nullopt});
  }
  return changed;
}

}  // namespace scenarios
