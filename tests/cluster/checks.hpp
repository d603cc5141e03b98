#pragma once

#include <boost/test/unit_test.hpp>

#include "tests/cluster/rig/jobs.hpp"
#include "tests/cluster/rig/rig.hpp"

namespace rig {

inline boost::test_tools::assertion_result mentions(const std::string& text,
                                                    const std::vector<std::string>& parts) {
  boost::test_tools::assertion_result result{true};
  for (const std::string& part : parts) {
    if (contains(text, part)) continue;
    result = false;
    result.message() << "\n'" << part << "' is not in: " << text;
  }
  return result;
}

inline std::int64_t total(millrace::Node& node, const std::string& store = "tallies") {
  std::int64_t sum = 0;
  for (const auto& [key, count] : node.store<std::string, std::int64_t>(store).all()) sum += count;
  return sum;
}

}  // namespace rig
