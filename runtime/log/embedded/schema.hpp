#pragma once

#include <string>

#include "millrace/runtime/log/embedded/sqlite.hpp"

// The embedded log's SQL schema and its versions. Each function runs inside its caller's transaction.
namespace millrace::detail {

inline constexpr std::int64_t log_format_version = 2;

/// Creates the tables in an empty database, and marks it as a log of the current version.
void create_log_schema(Sqlite& sql);

[[nodiscard]] bool has_log_application_id(Sqlite& sql);

/// Returns the format version. Throws FormatError, naming `description`, if it is newer than this code.
std::int64_t check_log_version(Sqlite& sql, const std::string& description);

/// Throws FormatError unless the tables have the definitions of the current version.
void verify_log_schema(Sqlite& sql, const std::string& description);

/// Converts a log of format version 1.
void migrate_log_schema(Sqlite& sql);

}  // namespace millrace::detail
