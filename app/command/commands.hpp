#pragma once

#include "millrace/app/command/command.hpp"

// Each adds its subcommands to `millrace`.
namespace millrace::command {

void add_pipeline_commands(Command& root);
void add_new_command(Command& root);
void add_completion_commands(Command& root);
void add_topic_commands(Command& root);
void add_produce_command(Command& root);
void add_consume_command(Command& root);
void add_application_commands(Command& root);

}  // namespace millrace::command
