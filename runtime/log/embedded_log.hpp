#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "millrace/runtime/log/log.hpp"

namespace millrace {

/// Tells the time by which records expire. Called from any thread that writes to the log.
using ExpiryClock = std::function<Timestamp()>;

/// The log in a SQLite file, which several processes of one machine may share. The file and its folder are
/// made if need be. Throws FormatError if the file is not a log, or is in a newer format. A `poll` returns
/// records whenever committed ones exist, and a commit wakes this Log's readers before it returns.
std::unique_ptr<Log> open_embedded_log(const std::filesystem::path& file);
std::unique_ptr<Log> open_embedded_log(const std::filesystem::path& file, ExpiryClock clock);

/// Opens an existing log without creating, migrating or cleaning it. Every write throws SetupError.
std::unique_ptr<Log> open_embedded_log_read_only(const std::filesystem::path& file);

/// An empty embedded log in memory. It starts no thread, touches no file and is deterministic.
std::unique_ptr<Log> open_memory_log();

}  // namespace millrace
