#pragma once

#include <map>
#include <string>
#include <vector>

#include "millrace/runtime/dsl/plan.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// The partition count of every source, given the topics of those that read users' topics. A repartition
/// topic takes the count of the topics that it meets at a keyed operator, or else the highest upstream.
/// Throws SetupError if topics that meet have different counts.
std::map<NodeId, std::int32_t> partition_counts(const Plan& plan,
                                                const std::map<NodeId, std::vector<std::string>>& sources,
                                                const std::map<std::string, TopicInfo>& topics);

}  // namespace millrace::detail
