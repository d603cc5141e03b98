#pragma once

#include <memory>
#include <string>

#include "millrace/proto/registry/registry.hpp"

namespace millrace::detail {

/// The schema registry of the embedded log and the test driver. It gives each schema an id, and checks
/// nothing. Several processes may share the file, which is made at the first use. No path means memory.
std::shared_ptr<SchemaRegistry> open_local_registry(const std::string& path = {});

}  // namespace millrace::detail
