#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "millrace/proto/registry/registry.hpp"

namespace millrace::detail {

/// One type in an Avro schema.
struct AvroNode {
  /// The first eight are in the order of `avro_primitives`.
  enum class Kind : std::uint8_t {
    null,
    boolean,
    int32,
    int64,
    float32,
    float64,
    bytes,
    text,
    fixed,
    enumeration,
    array,
    map,
    choice,
    record
  };

  struct Field {
    std::string name;
    std::vector<std::string> aliases;
    const AvroNode* type = nullptr;
    /// In Avro's binary encoding.
    std::optional<std::string> preset{};
  };

  Kind kind = Kind::null;
  /// For messages.
  std::string title{};
  std::size_t fixed_size = 0;
  /// 0 unless it is a timestamp.
  std::int64_t ticks_per_second = 0;
  std::vector<std::string> symbols{};
  /// An enum's default.
  std::string fallback{};
  std::vector<Field> fields{};
  /// A union's branches, or what an array or a map holds.
  std::vector<const AvroNode*> inner{};
};

class AvroSchema {
 public:
  /// Throws FormatError unless it is an Avro schema.
  explicit AvroSchema(const Schema& schema);
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;

  [[nodiscard]] const AvroNode& root() const { return *root_; }

 private:
  std::deque<AvroNode> nodes_;
  const AvroNode* root_;
};

}  // namespace millrace::detail
