#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "replay.hpp"

namespace watermarks_test {

/// A topology of forks, merges, re-keying, joins and windows, none with a grace period. It reads the topics
/// `in0` and `in1`, and counts every intermediate stream in windows.
class RandomTopology {
 public:
  explicit RandomTopology(std::uint64_t seed);

  Topology topology{"test"};
  /// One line for each operator.
  string description;
  /// The topics whose final counts do not depend on how the records of different tasks interleave.
  std::vector<string> deterministic_topics;

 private:
  struct Branch {
    TextStream stream;
    bool is_deterministic = true;
  };

  std::size_t pick_below(std::size_t limit) { return random_() % limit; }
  const Branch& pick_branch();
  Branch make_branch(const string& name);
  Branch make_stream_join(const string& name);
  Branch make_table_join(const string& name);
  Branch make_windows(const string& name);
  TextStream make_final_results(const TextStream& stream, const string& name);
  static TextStream repartition_delayed(const TextStream& stream, const string& name);

  std::mt19937_64 random_;
  std::vector<Branch> branches_;
};

/// Records of `in0` and `in1` in timestamp order. Some keys are rare, so their partitions are often quiet.
Input make_random_input(std::uint64_t seed);

}  // namespace watermarks_test
