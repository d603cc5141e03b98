#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millrace/runtime/testing/test_driver.hpp"
#include "scenario.hpp"

namespace scenarios {

/// One way to run a scenario.
struct Mode {
  /// What `--modes` selects it by.
  std::string group;
  /// Writes all the input first, and compares all the output together.
  bool bulk = false;
  /// After every step, with local state and without in turn.
  bool restarts = false;
  millrace::TestOptions options{};

  [[nodiscard]] std::string text() const;
};

inline const std::vector<std::string> mode_groups{"steps",    "bulk",    "partitioned", "batches",
                                                  "shuffled", "restart", "threads"};

/// All that the scenario's flags allow.
std::vector<Mode> modes_of(const Scenario& scenario);

/// The first step at which the output is not as expected or the topology fails, and how. Empty if there is
/// none.
std::optional<std::string> disagreement(const Scenario& scenario, const millrace::Topology& topology,
                                        const Mode& mode);

}  // namespace scenarios
