#include "millrace/app/repair/streams_application.hpp"

#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>

#include "millrace/proto/record_limits.hpp"

namespace millrace::detail {

StreamsApplication::StreamsApplication(Log& log, std::string application, bool is_dry_run)
    : id(std::move(application)) {
  const ConsumerGroup group = log.find_group(id);
  is_membership_unknown = group.is_membership_unknown && is_dry_run;
  if (is_dry_run ? group.has_members : log.has_members(id)) {
    throw SetupError{fmt::format(
        "the consumer group '{}' has live members. Stop every instance of the Kafka Streams application. One "
        "that has stopped stays a member for its session.timeout.ms, which is 45 s by default",
        id)};
  }
  if (group.offsets.empty()) {
    throw SetupError{
        fmt::format("{} has no offsets of a consumer group '{}': that is not the application's id, "
                    "or they have expired",
                    log.description(), id)};
  }
  for (const auto& [partition, offset] : group.offsets) offsets[partition] = offset;

  for (const std::string& topic : log.topic_names()) {
    absl::string_view name = topic;
    if (!absl::ConsumePrefix(&name, id + "-") || is_own_topic(topic)) continue;
    const bool is_changelog = absl::ConsumeSuffix(&name, "-changelog");
    const bool is_of_a_foreign_key = topic.ends_with("-subscription-registration-topic") ||
                                     topic.ends_with("-subscription-response-topic") ||
                                     (topic.contains("-KTABLE-FK-JOIN-") && topic.ends_with("-topic"));
    if (!is_changelog && !absl::ConsumeSuffix(&name, "-repartition") && !is_of_a_foreign_key) continue;
    const std::optional<TopicInfo> info = log.find_topic(topic);
    if (!info) continue;
    std::vector<Range> ranges = ranges_of(log, *info, End::written);
    for (Range& range : ranges) {
      if (const auto read = offsets.find(range.partition); read != offsets.end() && !is_changelog)
        range.from = std::clamp(read->second, range.from, range.end);
    }
    (is_changelog ? changelogs : repartitions)[std::string{name}] = {*info, std::move(ranges)};
  }
}

void StreamsApplication::check_unchanged(Log& log) const {
  const ConsumerGroup group = log.find_group(id);
  const auto is_as_before = [&](const PartitionOffset& now) {
    const auto before = offsets.find(now.partition);
    return before != offsets.end() && before->second == now.offset;
  };
  if (log.has_members(id) || !std::ranges::all_of(group.offsets, is_as_before))
    throw Error{fmt::format("the application '{}' has run meanwhile: stop it, and take it over again", id)};
}

}  // namespace millrace::detail
