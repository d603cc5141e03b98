#pragma once

#include <memory>
#include <string>

#include "millrace/app/command/command.hpp"
#include "millrace/app/settings.hpp"
#include "millrace/proto/topic_use.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::command {

/// The log and the schema registry that a command line names. Each is opened at its first use.
class Connection {
 public:
  /// The defaults, until the command's action runs.
  Settings settings;
  /// Set it before the first use of the log, so that opening the log writes nothing.
  bool is_dry_run = false;

  [[nodiscard]] bool is_embedded() const;

  /// Throws SetupError instead of making an embedded log, which in the wrong folder would only mislead.
  Log& log();
  /// For commands that may be the first to write.
  Log& log_or_new();

  /// Throws SetupError if there is no such topic.
  TopicInfo topic(const std::string& name);

  /// For the topic's values; `for_key` gives that of its keys.
  TopicUse topic_use(const std::string& topic);

 private:
  std::unique_ptr<Log> log_;
  std::shared_ptr<detail::SchemaRegistry> registry_;
};

/// Adds --config, -X, the settings that choose the log and the registry, and those named in `also`, such as
/// "application.id". The result lives as long as the command.
Connection& add_connection(Command& command, const Words& also = {});

}  // namespace millrace::command
