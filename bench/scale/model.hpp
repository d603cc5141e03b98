#pragma once

#include <chrono>
#include <cstddef>
#include <memory>

#include "input.hpp"

namespace scale {

/// What a job must write.
class Model {
 public:
  virtual ~Model() = default;

  virtual void sent(std::int32_t partition, const Sent& record) = 0;
  /// Throws if the result is wrong, repeated or out of order.
  virtual void saw(std::int32_t partition, std::uint32_t key, std::string_view value) = 0;
  /// At least this many results have yet to be seen, and none if it is 0.
  [[nodiscard]] virtual std::size_t missing() const = 0;
  /// How long output that has `missing` records must stand still before it is likely to be whole.
  [[nodiscard]] virtual std::chrono::milliseconds quiet_time() const = 0;
};

std::unique_ptr<Model> model_of(std::string_view job, int size, int rounds, std::int32_t partitions);

}  // namespace scale
