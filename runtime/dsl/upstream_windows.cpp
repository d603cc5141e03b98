#include "millrace/runtime/dsl/upstream_windows.hpp"

#include <algorithm>
#include <set>

namespace millrace::detail {

std::vector<WindowClosing> closings_upstream(const OutputHandle& table) {
  std::vector<WindowClosing> closings;
  std::set<NodeId> seen;
  for (std::vector<Link> ahead{table.link}; !ahead.empty();) {
    const Link link = ahead.back();
    ahead.pop_back();
    const NodeSpec& node = table.graph->node(link.node);
    if (node.closing && link.outlet == 0) {
      closings.push_back(*node.closing);
    } else if (seen.insert(link.node).second) {
      ahead.insert(ahead.end(), node.inputs.begin(), node.inputs.end());
    }
  }
  return closings;
}

WindowsKeptFor get_window_retention(const SerdeType& key_type, std::initializer_list<OutputHandle> tables) {
  if (!key_type.is_windowed) return std::nullopt;
  WindowsKeptFor longest;
  for (const OutputHandle& table : tables) {
    const std::vector<WindowClosing> closings = closings_upstream(table);
    // Windowed keys that are read from a topic may be updated at any time.
    if (closings.empty()) return std::nullopt;
    for (const WindowClosing& each : closings)
      longest = std::max(longest.value_or(0), shifted(each.wait, each.kept_longer));
  }
  return longest;
}

}  // namespace millrace::detail
