#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millrace/cluster/admin.hpp"
#include "tests/cluster/rig/rig.hpp"

namespace campaign {

using Words = std::vector<std::string>;

/// The processes under test, started as the referee starts them.
class Fleet {
 public:
  /// `command` gives the start of a node's command line.
  Fleet(rig::Rig& rig, std::function<Words(int node)> command) : rig_(rig), command_(std::move(command)) {}

  void start(int node);
  void kill(int node, bool with_state = false);
  rig::Process& operator[](int node) { return *processes_.at(node); }

  // The rest read Millrace's control topic.

  const millrace::detail::ControlState& decisions();
  /// Waits until so many members have all the tasks where they belong.
  void await_members(std::size_t count);
  /// The number of the node that coordinates.
  int coordinator();

 private:
  rig::Rig& rig_;
  std::function<Words(int)> command_;
  std::map<int, std::unique_ptr<rig::Process>> processes_;
  std::optional<millrace::detail::Admin> admin_;
};

}  // namespace campaign
