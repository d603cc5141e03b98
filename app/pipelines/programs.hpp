#pragma once

#include <span>
#include <string_view>

#include "millrace/app/pipelines/child.hpp"
#include "millrace/app/pipelines/stored.hpp"
#include "millrace/app/settings.hpp"

// What the deployer knows of the programs that it runs, and they of it.
namespace millrace::pipelines {

/// An application that is the command `millrace NAME ROLE`. Its input is "input", and its output "output".
struct BuiltIn {
  std::string_view name;
  std::string_view role;
  bool reads = false;
  bool writes = false;
};

/// Its roles; none if no built-in application has the name.
std::vector<BuiltIn> built_in(std::string_view name);
std::span<const BuiltIn> built_ins();

/// This process's environment, but with the connection as the only `MILLRACE_` settings. That is how
/// passwords reach the steps: unlike its arguments, a process's environment is hidden from other users.
Words environment_for(Settings connection);

std::string this_host();

/// Runs the program with --list-bindings before the options. Throws SetupError with what it said, if it
/// fails.
stored::Ports ask_for_ports(Words command, const Words& options, const Words& environment);

}  // namespace millrace::pipelines
