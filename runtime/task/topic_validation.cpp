#include "millrace/runtime/task/topic_validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>

namespace millrace::detail {
namespace {

using ExpectedTopics = std::map<std::string, TopicInfo>;

ExpectedTopics get_expected_inputs(const Layout& layout) {
  ExpectedTopics inputs;
  for (std::size_t stage = 0; stage < layout.stages.size(); ++stage) {
    // Without stores and repartitions, no result depends on a key's partition or on a partition that is not
    // read yet.
    const bool may_gain_partitions = layout.get_written_internal_topics(stage).empty();
    for (const StageInput& input : layout.stages[stage].inputs) {
      TopicInfo& expected = inputs[input.topic] = layout.topics.at(input.topic);
      if (may_gain_partitions) expected.partitions = std::numeric_limits<std::int32_t>::max();
    }
  }
  for (const auto& [name, table] : layout.plan->globals) inputs[table.topic] = layout.topics.at(table.topic);
  return inputs;
}

class TopicValidatingWriter final : public Writer {
 public:
  TopicValidatingWriter(std::unique_ptr<Writer> writer, const Environment& environment,
                        std::shared_ptr<Destinations> destinations)
      : writer_(std::move(writer)),
        log_(*environment.log),
        destinations_(std::move(destinations)),
        inputs_(get_expected_inputs(*environment.layout)) {
    for (const TopicSpec& topic : environment.layout->internal_topics) internal_topics_.insert(topic.name);
  }

  void commit(std::span<Append> appends) override {
    const auto is_internal = [&](const Append& append) { return internal_topics_.contains(append.to.topic); };
    // Heartbeats and the host program's writes change no position and no store.
    if (std::ranges::none_of(appends, is_internal)) return writer_->commit(appends);
    writer_->commit_validated(appends, [&] { validate_topics(appends); });
  }

 private:
  // A topic that is missing is reported by its readers and writers.
  void validate_topics(std::span<const Append> appends) const {
    ExpectedTopics expected = inputs_;
    std::string_view previous_topic;
    for (const Append& append : appends) {
      const std::string& name = append.to.topic;
      if (std::exchange(previous_topic, name) == name) continue;
      if (auto output = destinations_->get_used_topic(name)) expected[name] = std::move(*output);
    }
    const auto names = expected | std::views::keys | std::ranges::to<std::vector>();
    for (const TopicInfo& current : log_.describe_partitions(names)) {
      const std::string change = describe_topic_change(expected.at(current.name), current);
      if (!change.empty()) throw LogError{"a transaction was aborted, since " + change};
    }
  }

  std::unique_ptr<Writer> writer_;
  Log& log_;
  std::shared_ptr<Destinations> destinations_;
  ExpectedTopics inputs_;
  std::set<std::string> internal_topics_;
};

}  // namespace

std::string describe_topic_change(const TopicInfo& expected, const TopicInfo& current) {
  if (current.id != expected.id)
    return fmt::format("the topic '{}' was deleted and made again", current.name);
  if (current.partitions > expected.partitions)
    return fmt::format("the topic '{}' has {} partitions now", current.name, current.partitions);
  return {};
}

std::unique_ptr<Writer> make_topic_validating_writer(std::unique_ptr<Writer> writer,
                                                     const Environment& environment,
                                                     std::shared_ptr<Destinations> destinations) {
  return std::make_unique<TopicValidatingWriter>(std::move(writer), environment, std::move(destinations));
}

}  // namespace millrace::detail
