#pragma once

#include "millrace/app/settings.hpp"

namespace millrace::detail {

/// Drops the lines below the settings' level, makes the others inert, and gives them to the user's sink or
/// to standard error.
Diagnostics log_sink(const Settings& settings);

}  // namespace millrace::detail
