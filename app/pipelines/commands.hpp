#pragma once

#include "millrace/app/command/command.hpp"

// Each adds its subcommands to `millrace`.
namespace millrace::pipelines {

void add_app_commands(command::Command& root);
void add_stream_commands(command::Command& root);

// The built-in applications, in apps/.
void add_http_source(command::Command& root);
void add_http_post(command::Command& root);
void add_sqlite_source(command::Command& root);
void add_sqlite_sink(command::Command& root);
void add_log_and_bridge(command::Command& root);

/// The consumer group in which an sqlite sink publishes its offsets.
inline std::string get_sink_group(const std::string& application) { return application + "-sqlite-sink"; }

}  // namespace millrace::pipelines
