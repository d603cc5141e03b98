#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "millrace/runtime/log/kafka/request.hpp"

namespace millrace::detail {

using ConfigResourcePtr = KafkaPtr<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy>;

/// The configuration of one topic or broker.
struct ResourceConfig {
  std::string name;
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;
  /// Empty if there is an error, such as a missing ACL.
  Properties settings{};
};

/// Sends one DescribeConfigs request for the resources `names`, which must not be empty.
std::vector<ResourceConfig> describe_configs(const KafkaClient& client, rd_kafka_ResourceType_t type,
                                             std::span<const std::string> names,
                                             std::chrono::milliseconds timeout);

}  // namespace millrace::detail
