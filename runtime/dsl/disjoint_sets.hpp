#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

namespace millrace::detail {

/// Groups of the numbers below a size. A group is known by its lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : lowest_(size) { std::iota(lowest_.begin(), lowest_.end(), 0); }

  [[nodiscard]] std::size_t group_of(std::size_t member) const { return lowest_[member]; }

  void unite(std::size_t left, std::size_t right) {
    const auto [kept, merged] = std::minmax({lowest_[left], lowest_[right]});
    if (kept != merged) std::ranges::replace(lowest_, merged, kept);
  }

 private:
  std::vector<std::size_t> lowest_;
};

}  // namespace millrace::detail
