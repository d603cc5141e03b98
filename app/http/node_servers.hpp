#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/app/http/server.hpp"
#include "millrace/app/settings.hpp"

namespace millrace::detail::http {

/// A node's HTTP servers: the main one on `http.listen`, and one for the probes on `http.probe.listen`.
class NodeServers {
 public:
  /// Starts those that `settings` enables. Each calls `handler` on its own thread. Throws SetupError.
  NodeServers(const Settings& settings, std::function<bool(std::string_view path)> is_public,
              const Server::Handler& handler);

  /// The main server's URL, or empty if it is disabled.
  [[nodiscard]] std::string get_url() const { return main_ ? main_->url() : ""; }

  [[nodiscard]] bool is_listening() const { return main_ || probes_; }

 private:
  std::optional<Server> main_;
  std::optional<Server> probes_;
};

}  // namespace millrace::detail::http
