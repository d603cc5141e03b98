#pragma once

#include "millrace/app/settings.hpp"

namespace millrace::detail {

/// The settings with all that was left open filled in. Throws SetupError for one that can't work.
Settings completed(Settings settings, const std::string& topology_name);

}  // namespace millrace::detail
