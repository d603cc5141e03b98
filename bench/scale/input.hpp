#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>

namespace scale {

/// All that is needed to make an input record again.
struct Sent {
  std::uint32_t key = 0;
  std::uint32_t number = 0;
  std::uint32_t value_bytes = 0;
};

/// Keys sort in no relation to their index.
std::string key_text(std::uint32_t key);
/// Throws if `key_text` can't have made it.
std::uint32_t key_index(std::string_view text);
/// The record's number in ten digits, and then words.
std::string value_text(const Sent& sent);

struct Round {
  /// in-turn, uniform, skewed, hot or one-per-partition.
  std::string spread;
  std::uint32_t records = 0;
  std::uint32_t first_key = 0;
  std::uint32_t keys = 0;
  std::uint32_t value_bytes = 0;
};

/// Returns a function that gives the key of the round's next record.
std::function<std::uint32_t()> key_source(const Round& round, std::int32_t partitions,
                                          std::mt19937_64& random);

}  // namespace scale
