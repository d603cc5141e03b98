#pragma once

#include <memory>
#include <string>

#include "millrace/runtime/task/destinations.hpp"

namespace millrace::detail {

/// Describes how the id or the partition count of `current` differs from `expected`, or returns an empty
/// string. A lower partition count is a broker's stale metadata, and no change.
std::string describe_topic_change(const TopicInfo& expected, const TopicInfo& current);

/// Wraps `writer`, so that tasks commit only if the topics that their results depend on are unchanged. It
/// requests the topics' metadata in each transaction, and so after the transaction's input records were read.
/// If a topic has changed, `commit` throws LogError and commits nothing.
std::unique_ptr<Writer> make_topic_validating_writer(std::unique_ptr<Writer> writer,
                                                     const Environment& environment,
                                                     std::shared_ptr<Destinations> destinations);

}  // namespace millrace::detail
