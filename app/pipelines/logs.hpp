#pragma once

#include <filesystem>
#include <string>

#include "millrace/app/pipelines/folder.hpp"

namespace millrace::pipelines {

/// A log's last few lines, for a report of a failure.
std::string last_words(const std::filesystem::path& log);

/// Prints what the steps' processes have logged, with the process's name before each line if there are
/// several. With `follow` it goes on until the deployer ends.
void print_logs(const Folder& folder, const Words& labels, bool follow);

}  // namespace millrace::pipelines
