#include "millrace/app/pipelines/apps/topic_watch.hpp"

#include <algorithm>

namespace millrace::pipelines {

std::optional<TopicInfo> TopicWatch::changed_from(const TopicInfo& known) {
  if (Clock::now() < next_look_) return {};
  std::optional<TopicInfo> now;
  try {
    now = frame_.log().find_topic(known.name);
  } catch (const LogError& error) {
    frame_.say(Severity::debug, error.what());
  }
  next_look_ = Clock::now() + frame_.settings().pattern_poll;
  if (!now || now->id != known.id) return now;
  // Fewer partitions are a broker's stale view.
  now->partitions = std::max(now->partitions, known.partitions);
  if (now->partitions == known.partitions && now->max_record_bytes == known.max_record_bytes) return {};
  return now;
}

}  // namespace millrace::pipelines
