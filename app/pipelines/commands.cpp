#include "millrace/app/pipelines/commands.hpp"

#include "millrace/app/command/commands.hpp"

void millrace::command::add_pipeline_commands(Command& root) {
  using namespace pipelines;
  for (const auto add : {add_app_commands, add_stream_commands, add_http_source, add_http_post,
                         add_sqlite_source, add_sqlite_sink, add_log_and_bridge})
    add(root);
}
