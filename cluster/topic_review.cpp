#include "millrace/cluster/topic_review.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "millrace/runtime/task/topic_validation.hpp"

namespace millrace::detail {
namespace {

// A topic that is missing or smaller may be a broker's stale view. If not, its readers and writers say so.
std::string find_changed_topic(const Layout& layout, Log& log) {
  std::vector<std::string> names;
  names.reserve(layout.topics.size());
  for (const auto& [name, topic] : layout.topics) names.push_back(name);
  for (const auto& now : log.describe(names)) {
    if (!now) continue;
    const TopicInfo& before = layout.topics.at(now->name);
    if (std::string change = describe_topic_change(before, *now); !change.empty()) return change;
    if (now->needs_keys && !before.needs_keys)
      return fmt::format("the topic '{}' is compacted now", now->name);
  }
  return {};
}

bool patterns_have_moved(const Layout& layout, Log& log) {
  if (std::ranges::all_of(layout.plan->nodes, [](const NodeSpec& node) { return node.pattern.empty(); }))
    return false;
  const Layout now = lay_out(layout.plan, layout.application, log, 0);
  return !std::ranges::equal(now.stages, layout.stages, [](const StageLayout& one, const StageLayout& other) {
    return std::ranges::equal(one.inputs, other.inputs, {}, &StageInput::topic, &StageInput::topic);
  });
}

}  // namespace

std::string review_topics(const Intent& intent, const Layout& layout, const wire::Manifest& stored, Log& log,
                          const Diagnostics& diagnostics) {
  if (std::string change = find_changed_topic(layout, log); !change.empty()) return change;
  try {
    if (!patterns_have_moved(layout, log)) return {};
    deploy(intent, stored, false, log, diagnostics);
  } catch (const SetupError& error) {
    throw SetupError{
        fmt::format("the topics that now match a source's pattern are not read: {}", error.what())};
  }
  return "a source's pattern matches other topics now";
}

void throw_if_topic_changed(const Layout& layout, Log& log, const SetupError& error) {
  if (const std::string change = find_changed_topic(layout, log); !change.empty())
    throw TopicChangeError{fmt::format("{}, and {}", change, error.what())};
}

}  // namespace millrace::detail
