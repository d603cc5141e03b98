#pragma once

#include "millrace/app/pipelines/folder.hpp"

namespace millrace::pipelines {

/// Keeps the processes of the folder's deployment running. When that is withdrawn, or on SIGINT or SIGTERM,
/// it stops them and returns.
void supervise(const Folder& folder);

}  // namespace millrace::pipelines
