#pragma once

#include <cstdint>
#include <string>

namespace scale {

/// One step of a chain. It changes the first byte, so a step that is skipped or repeated shows. Each round is
/// about a nanosecond of work that can't be left out.
inline std::string scramble(std::string value, int rounds) {
  std::uint64_t state = static_cast<unsigned char>(value.back());
  for (int round = 0; round < rounds; ++round) state = state * 6364136223846793005U + (state >> 33U) + 1;
  value.front() = static_cast<char>(value.front() + 1 + 2 * (state >> 58U));
  return value;
}

}  // namespace scale
