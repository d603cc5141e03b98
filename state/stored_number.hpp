#pragma once

#include <cstdint>

#include "millrace/state/space.hpp"

namespace millrace::detail {

/// A clock or a counter that survives restarts. It is logged in the epochs that changed it.
class StoredNumber final : public Space {
 public:
  StoredNumber(Store& store, SpaceTag tag, std::int64_t initial);

  std::int64_t value;

 private:
  void seal(EpochWriter& out) override;

  std::int64_t sealed_;
};

}  // namespace millrace::detail
