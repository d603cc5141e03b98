#include "millrace/app/config/library_logs.hpp"

#include <google/protobuf/stubs/logging.h>
#include <sqlite3.h>

namespace millrace::detail {
namespace {

// Never destroyed: the libraries may log while the process ends.
Diagnostics& global_sink() {
  static auto* sink = new Diagnostics;
  return *sink;
}

void on_protobuf(google::protobuf::LogLevel level, const char* /*file*/, int /*line*/,
                 const std::string& text) {
  const Severity severity = level == google::protobuf::LOGLEVEL_INFO      ? Severity::debug
                            : level == google::protobuf::LOGLEVEL_WARNING ? Severity::warning
                                                                          : Severity::error;
  global_sink()(severity, "Protobuf: " + text);
}

// SQLite also logs what its caller expects and handles, such as a busy database.
void on_sqlite(void* /*unused*/, int code, const char* text) {
  const int kind = code & 0xff;
  const bool is_grave = kind == SQLITE_CORRUPT || kind == SQLITE_IOERR || kind == SQLITE_FULL ||
                        kind == SQLITE_NOTADB || kind == SQLITE_WARNING;
  global_sink()(is_grave ? Severity::warning : Severity::debug, std::string{"SQLite: "} + text);
}

}  // namespace

RocksLog rocksdb_log(Diagnostics sink) {
  return [sink = std::move(sink)](bool is_error, std::string_view line) {
    // Its warnings are about tuning, such as a write that waited for a flush.
    sink(is_error ? Severity::error : Severity::debug, "RocksDB: " + std::string{line});
  };
}

void capture_global_logs(Diagnostics sink) {
  global_sink() = std::move(sink);
  google::protobuf::SetLogHandler(on_protobuf);
  sqlite3_config(SQLITE_CONFIG_LOG, on_sqlite, nullptr);
}

}  // namespace millrace::detail
