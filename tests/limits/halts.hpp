#pragma once

#include <string>

#include "tests/cluster/checks.hpp"

namespace rig {

/// Why the node's work has halted. Empty if it has all been done.
inline std::string halt_of(millrace::Node& node) {
  return error_of([&] { node.wait_until_idle(); });
}

}  // namespace rig
