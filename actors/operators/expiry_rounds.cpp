#include "millrace/actors/operators/expiry_rounds.hpp"

#include <optional>
#include <utility>

namespace millrace::detail {

ExpiryRounds::ExpiryRounds(Store& store, SpaceTag tag) : rounds_(store, tag, DefaultSerde<std::int64_t>{}) {}

bool ExpiryRounds::expire(std::string_view key, bool makes_round) {
  return put(key, (rounds_.load(key).value.value_or(0) / 2) + (makes_round ? 1 : 0), true);
}

bool ExpiryRounds::end_round(std::string_view key) {
  const std::int64_t stored = rounds_.load(key).value.value_or(0);
  return put(key, (stored / 2) - 1, stored % 2 == 1);
}

void ExpiryRounds::revive(std::string_view key) { put(key, rounds_.load(key).value.value_or(0) / 2, false); }

bool ExpiryRounds::put(std::string_view key, std::int64_t rounds, bool is_expired) {
  auto& entry = rounds_.load(key);
  const auto value = rounds > 0 ? std::optional{(2 * rounds) + (is_expired ? 1 : 0)} : std::nullopt;
  if (std::exchange(entry.value, value) != value) rounds_.changed(entry);
  return is_expired && !value;
}

}  // namespace millrace::detail
