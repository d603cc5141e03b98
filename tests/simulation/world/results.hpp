#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/simulation/world/world.hpp"

namespace simulation {

/// For each output topic and key, what its job promises of its records.
using Results = std::map<std::string, std::vector<std::string>>;

Results results_of(World& world);

/// The results of one node that meets no fault. Throws if a topic of the job stays empty.
Results undisturbed_results(const Setup& setup, const std::vector<Input>& input);

/// The first difference, or nothing.
std::string difference(const Results& expected, const Results& found);

}  // namespace simulation
