#pragma once

#include "millrace/app/pipelines/apps/frame.hpp"
#include "millrace/app/pipelines/clock.hpp"

namespace millrace::pipelines {

/// Notices that a built-in application's topic has more partitions or another size limit, or was made again.
class TopicWatch {
 public:
  explicit TopicWatch(const Frame& frame) : frame_(frame) {}

  /// The topic, if it is no longer `known`. It asks the log, and so blocks, only once in each `pattern_poll`.
  std::optional<TopicInfo> changed_from(const TopicInfo& known);

 private:
  const Frame& frame_;
  Clock::time_point next_look_ = Clock::now() + frame_.settings().pattern_poll;
};

}  // namespace millrace::pipelines
