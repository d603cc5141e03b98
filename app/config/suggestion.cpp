#include "millrace/app/config/suggestion.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace millrace::detail {
namespace {

char folded(char letter) { return letter == '-' || letter == '_' ? '.' : absl::ascii_tolower(letter); }

/// How many letters must be added, dropped, changed or swapped.
std::size_t distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = folded(a[i - 1]) == folded(b[j - 1]) ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_name(std::string_view name, const std::vector<std::string>& known) {
  std::string nearest;
  std::size_t too_far = std::min<std::size_t>(name.size() / 5, 3) + 1;
  for (const std::string& candidate : known) {
    if (name.size() >= candidate.size() + too_far) continue;
    if (const std::size_t edits = distance(name, candidate); edits < too_far) {
      too_far = edits;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace millrace::detail
