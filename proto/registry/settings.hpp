#pragma once

#include <chrono>
#include <string>

namespace millrace {

/// How a node reaches a schema registry with Confluent's API.
struct RegistrySettings {
  /// Empty means a registry in a file beside the embedded log, and none on Kafka.
  std::string url{};
  /// `user:password`, for basic authentication.
  std::string user_info{};
  /// PEM files. Without `ca_file`, the system's authorities are trusted.
  std::string ca_file{};
  std::string certificate_file{};
  std::string key_file{};
  /// If false, a sink waits until someone else has registered its schema.
  bool auto_register = true;
  /// How long a schema id that the registry does not know is retried before its records are bad. A replica of
  /// the registry may lag behind the one where a producer has just registered the schema.
  std::chrono::milliseconds missing_schema_grace = std::chrono::seconds{30};
};

}  // namespace millrace
