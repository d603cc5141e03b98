#pragma once

#include <memory>
#include <string>
#include <utility>

#include "millrace/runtime/log/log.hpp"

namespace millrace {

/// A partition has lost records before a reader's position, so other records may now have their offsets.
class TruncationError : public SetupError {
 public:
  TruncationError(TopicPartition truncated, const std::string& message)
      : SetupError(message), partition_(std::make_shared<const TopicPartition>(std::move(truncated))) {}

  [[nodiscard]] const TopicPartition& get_partition() const { return *partition_; }

 private:
  std::shared_ptr<const TopicPartition> partition_;  // so that a copy can't throw
};

}  // namespace millrace
