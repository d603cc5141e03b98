#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "millrace/proto/registry/settings.hpp"
#include "millrace/proto/topic_use.hpp"

namespace millrace::detail {

/// For one schema, however deep they are.
inline constexpr std::size_t most_references = 1000;

/// A schema with all that it refers to. One that has come before, depth first, is left out or has no text.
struct Schema {
  /// AVRO, JSON or PROTOBUF.
  std::string type{};
  std::string text{};
  std::vector<Schema> references{};
  /// What the schema that refers to it calls it, which is its subject too.
  std::string name{};
  std::int32_t id = 0;
};

/// Safe to call from any thread. Answers are kept for good. Every failure that is not a record's fault is
/// Unavailable.
class SchemaRegistry {
 public:
  virtual ~SchemaRegistry() = default;

  /// Throws FormatError if the registry says that there is none, and still does after the grace period.
  virtual Schema schema_of(std::int32_t id, const TopicUse& use) = 0;

  /// The newest under the topic's subject. Throws FormatError if there is none.
  virtual Schema latest(const TopicUse& use) = 0;

  /// The schema to write under: `wanted` with its id or, for an imitator, that of the topic's producer.
  virtual Schema writer_for(const Schema& wanted, const TopicUse& use) = 0;
};

/// Throws SetupError for settings that can't work. It sends nothing until it is asked.
std::shared_ptr<SchemaRegistry> open_http_registry(const RegistrySettings& settings);

}  // namespace millrace::detail
