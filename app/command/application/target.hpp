#pragma once

#include "millrace/app/command/connection.hpp"
#include "millrace/proto/record.hpp"

namespace millrace::command {

/// The command worked, and its answer is no: no node runs, a key has no row, or letters were held back.
inline constexpr int exit_negative = 4;
inline constexpr int exit_halted = 3;

/// The application that a command line names, and its log.
struct Target {
  const std::string& application;
  Connection& connection;
  const bool& json;

  [[nodiscard]] Log& log() const { return connection.log(); }
};

/// Adds the first argument, --json and the connection's options, with the further settings in `also`.
const Target& add_target(Command& command, std::initializer_list<std::string> also = {});

/// Reads milliseconds since 1970, an RFC 3339 time, a date in UTC, or a span such as "2h ago".
Timestamp parse_time(const std::string& word);

/// Adds an option that takes what `parse_time` reads.
void add_time_option(Command& command, std::string name, std::function<void(Timestamp)> take,
                     std::string help);

void add_status(Command& command);
void add_topology(Command& command);
void add_query(Command& command);
void add_control_commands(Command& root);
void add_replay(Command& command);
void add_reset(Command& command);
void add_take_over(Command& command);

}  // namespace millrace::command
