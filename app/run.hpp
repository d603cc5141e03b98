#pragma once

#include "millrace/app/settings.hpp"

namespace millrace {

class Topology;

/// A program's whole `main`: reads the flags, which override `defaults`, and runs a node until SIGINT or
/// SIGTERM. It prints errors instead of throwing them, and returns the exit code: 0 after a clean stop, 2 for
/// flags or a setup that can't work, 3 if `--until-idle` met a halted task, and 1 for any other failure.
int run(const Topology& topology, int argc, const char* const* argv, Settings defaults);
int run(const Topology& topology, int argc, const char* const* argv);

}  // namespace millrace
