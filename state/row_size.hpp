#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace millrace::detail {

/// Estimates the stored size of the changed rows from `typical`, which is the last epoch's mean, or 0. A few
/// huge rows may have made that mean, so a total that could pass a limit is judged again from these rows.
template <class Row, class SizeOf>
std::size_t estimate_bytes(const std::vector<Row*>& changed, std::size_t& typical, SizeOf size_of_row) {
  constexpr std::size_t most_on_trust = std::size_t{32} << 20;
  if (changed.empty()) return 0;
  if (typical == 0) typical = size_of_row(*changed.back());
  if (changed.size() * typical > most_on_trust) {
    std::array<std::size_t, 5> sizes{};
    for (std::size_t i = 0; i < sizes.size(); ++i)
      sizes[i] = size_of_row(*changed[i * changed.size() / sizes.size()]);
    std::ranges::sort(sizes);
    typical = sizes[sizes.size() / 2];
  }
  return changed.size() * typical;
}

}  // namespace millrace::detail
