#pragma once

#include "millrace/runtime/log/kafka/recent_commits.hpp"

namespace millrace::detail {

/// A transactional producer, which has fenced its id's earlier ones. The first three arguments must outlive
/// it.
std::unique_ptr<Writer> open_kafka_writer(KafkaContext& context, KafkaAdmin& admin, RecentCommits& commits,
                                          const std::string& id);

}  // namespace millrace::detail
