#pragma once

#include "millrace/runtime/log/embedded/tables.hpp"

// Deleting old records. Each function runs inside its caller's write transaction.
namespace millrace::detail {

/// Hides the records before `start`, and leaves them to `delete_hidden`.
void move_start(Sqlite& sql, PartitionRow& row, Offset start);

/// Hides a bounded amount of the records of `Cleanup::retain` topics that were appended over seven days ago.
/// It keeps unread input, tables' rows and dead letters. False if more records may have expired.
bool expire_records(Sqlite& sql, Timestamp now);

/// Deletes a bounded amount of hidden records, and shrinks the file. False if more are left.
bool delete_hidden(Sqlite& sql);

/// Shrinks the file by a bounded amount, if much of it is free.
void release_space(Sqlite& sql);

}  // namespace millrace::detail
