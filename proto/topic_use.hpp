#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace millrace {
namespace detail {
class KeySample;
class SchemaRegistry;
struct Schema;
}  // namespace detail

/// What a serde's `on_topic` learns: whose bytes it is about to read or write.
struct TopicUse {
  /// Null if the node has none.
  std::shared_ptr<detail::SchemaRegistry> registry{};
  /// Empty if the serde will only read.
  std::string topic{};
  bool is_key = false;
  /// If set, the bytes only choose a partition of this repartition topic, and should equal those that
  /// `topic`'s own producer writes.
  std::string imitator{};
  /// How long a call may wait for the registry before it throws Unavailable.
  std::chrono::milliseconds patience{250};
  /// If positive, an imitator writes under this schema instead of looking one up.
  std::int32_t schema_id = 0;
  /// If set, a serde that frames its bytes with a schema id passes its own schema to it in `on_topic`.
  std::function<void(const detail::Schema&)> on_schema{};

  [[nodiscard]] std::string subject() const { return topic + (is_key ? "-key" : "-value"); }

  [[nodiscard]] TopicUse for_key() const {
    TopicUse use = *this;
    use.is_key = true;
    return use;
  }
};

namespace detail {

/// In a store or a repartition topic, in a user's topic, or on the command line.
enum class Form : std::uint8_t { stored, topic, text };

/// Replaces `to`.
using Converter = std::function<void(std::string_view from, std::string& to)>;

/// What code without types can do with a serde whose bytes in topics are not those that it stores.
struct Forms {
  /// Changes whenever the bytes in topics may.
  std::string topic_layout;
  /// At the end of a key, in any form.
  std::size_t window_bytes = 0;
  /// Gives nothing for text, if the serde has no such form.
  std::function<Converter(Form from, Form to, const TopicUse&)> converter;
};

/// Both are null for a serde with one form.
struct RecordForms {
  std::shared_ptr<const Forms> key{};
  std::shared_ptr<const Forms> value{};
};

/// How an operator computes, or a source verifies, the partitions of keys.
struct KeyPlacement {
  /// The user's topic whose key bytes are hashed. `key` is null if those equal the stored bytes.
  std::string topic{};
  std::shared_ptr<const Forms> key{};
  /// As in TopicUse. Until the task is wired, `imitator` is the repartition's name and not that of its topic.
  std::string imitator{};
  std::int32_t schema_id = 0;
  /// Set when the task is wired.
  std::int32_t partition_count = 0;

  /// For a source: its keys must be where a repartition would send them.
  bool meets_repartition = false;
  /// For a source: its keys must be where the other sources that share this have them.
  std::shared_ptr<KeySample> sample{};
  /// The operator that needs either, for error messages.
  std::string keyed_operator{};
};

}  // namespace detail
}  // namespace millrace
