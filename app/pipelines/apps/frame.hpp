#pragma once

#include <functional>
#include <set>

#include "millrace/actors/outbox.hpp"
#include "millrace/app/command/connection.hpp"
#include "millrace/app/command/formats.hpp"
#include "millrace/runtime/log/log.hpp"

namespace millrace::pipelines {

/// Gives a built-in application the flags that `millrace::run` gives a program, so that a deployer treats
/// both alike.
class Frame {
 public:
  /// Adds `millrace NAME ROLE`, with these further settings. The result lives as long as `root`.
  static Frame& add(command::Command& root, const std::string& name, const std::string& role,
                    const std::string& summary, command::Words settings = {});

  [[nodiscard]] command::Command& command() const { return *command_; }

  /// `serve` should return once `StopSignals::requested()`. The application's id is complete by then.
  void run(std::function<void()> serve);

  [[nodiscard]] Settings& settings() const { return connection_->settings; }
  [[nodiscard]] Log& log() const { return connection_->log_or_new(); }

  /// The topic of its input or, if it has none, its output. A missing one is made as a node would make it.
  [[nodiscard]] TopicInfo topic() const;
  [[nodiscard]] const command::FormatNames& format_names() const { return *formats_; }
  [[nodiscard]] detail::TopicText formats() const;

  /// Only the first call counts.
  void announce_ready();
  void say(Severity severity, const std::string& line) const;

 private:
  [[nodiscard]] std::string topic_name() const;

  command::Command* command_ = nullptr;
  command::Connection* connection_ = nullptr;
  const command::FormatNames* formats_ = nullptr;
  std::string name_;
  std::set<std::string> inputs_;
  std::set<std::string> outputs_;
  bool lists_bindings_ = false;
  int ready_descriptor_ = 0;
};

/// Sleeps, but not past a request to stop. False if there has been one.
bool rest(std::chrono::milliseconds span);

/// Commits the outputs in one transaction, unless there are none.
void commit(Writer& writer, const std::vector<detail::Output>& outputs);

}  // namespace millrace::pipelines
