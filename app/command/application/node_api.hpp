#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/app/command/application/target.hpp"
#include "millrace/cluster/control_state.hpp"

namespace millrace::command {

/// How to reach the nodes' JSON API, which docs/http-api.md describes.
struct NodeAccess {
  const Target& target;
  /// Empty means the addresses that the nodes have published.
  std::string url{};
  std::string ca_file{};
};

/// Adds what `add_target` does, and the options for HTTP.
const NodeAccess& add_node_access(Command& command);

/// A node's URL, and how to verify its certificate.
struct NodeRoute {
  std::string url{};
  /// Empty means the system's authorities.
  std::string ca_file{};
  /// Empty means the host in `url`.
  std::string server_name{};
};

/// One node of the application, which answers for them all.
class NodeApi {
 public:
  using Parameters = std::vector<std::pair<std::string, std::string>>;

  /// Asks the nodes for their status in turn. Throws Unavailable, with each one's reason, if none gives it.
  NodeApi(const NodeAccess& access, const detail::ControlState& state);

  [[nodiscard]] const std::string& status() const { return status_; }

  /// The body of /api/v1/RESOURCE[/NAME]. Throws SetupError for a request that the node refuses, and
  /// Unavailable if it has no answer.
  [[nodiscard]] std::string get(const std::string& resource, const std::string& name = {},
                                const Parameters& parameters = {}) const;

 private:
  const NodeAccess& access_;
  NodeRoute route_;
  std::string status_;
};

}  // namespace millrace::command
