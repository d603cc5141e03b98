#pragma once

#include <cstdint>
#include <string_view>

#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

/// Tells a foreign-key join when it can forget a left row whose window has expired. Replies for the row may
/// be on their way, so the expiry makes the same round behind them.
class ExpiryRounds {
 public:
  ExpiryRounds(Store& store, SpaceTag tag);

  /// These two return true if the row is to be forgotten now.
  bool expire(std::string_view key, bool makes_round);
  bool end_round(std::string_view key);

  /// A step upstream had held an update of the row back, so it stays until it expires again.
  void revive(std::string_view key);

 private:
  bool put(std::string_view key, std::int64_t rounds, bool is_expired);

  /// Twice the number of rounds under way, plus 1 unless the row was revived.
  KeyValueSpace<std::int64_t> rounds_;
};

}  // namespace millrace::detail
