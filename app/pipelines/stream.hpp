#pragma once

#include <map>
#include <string>

#include "millrace/app/command/connection.hpp"
#include "millrace/app/pipelines/folder.hpp"
#include "millrace/app/pipelines/wiring.hpp"

namespace millrace::pipelines {

/// A stream's life, as the commands see it. Each call returns once the processes have done as it says.
class Stream {
 public:
  /// Throws SetupError if the catalog has none of this name.
  Stream(command::Connection& connection, std::string name, Catalog catalog);

  /// With properties, it is deployed too.
  static void create(command::Connection& connection, const std::string& name, const std::string& definition,
                     const std::optional<Properties>& properties);

  /// Without properties, it takes those of last time. If a process does not start, none is left running.
  void deploy(const std::optional<Properties>& properties);
  void scale(const std::string& label, std::uint32_t count);
  /// With `force`, one that is deployed on another machine is only marked as undeployed.
  void undeploy(bool force);
  /// Also deletes its pipes, its steps' state and its logs.
  void destroy(bool force);

  [[nodiscard]] const stored::StreamEntry& entry() const { return entry_; }
  [[nodiscard]] bool is_elsewhere() const;
  /// Throws SetupError if it is deployed on another machine.
  [[nodiscard]] Folder folder() const;
  /// For each step that has a halted task, by its label: which one, and why.
  [[nodiscard]] std::map<std::string, std::string> halts() const;

 private:
  [[nodiscard]] Folder folder_here() const;
  void change(const std::function<void(stored::StreamEntry&)>& edit);
  void launch(Wiring wiring, const Properties& properties);
  void stop(const Folder& folder);
  void remove_topics();

  command::Connection& connection_;
  std::string name_;
  Catalog catalog_;
  stored::StreamEntry entry_;
};

}  // namespace millrace::pipelines
