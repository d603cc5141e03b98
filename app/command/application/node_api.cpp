#include "millrace/app/command/application/node_api.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "millrace/app/identity.hpp"
#include "millrace/cluster/certificates.hpp"
#include "millrace/proto/http_call.hpp"

namespace millrace::command {
namespace {

constexpr std::chrono::seconds connect_timeout{2};
constexpr std::chrono::seconds status_timeout{8};
// Longer than a node waits for a task that is moving.
constexpr std::chrono::seconds query_timeout{40};
constexpr std::size_t largest_reply_mib = 256;
constexpr std::size_t most_nodes_asked = 3;

std::string text_field(const std::string& json, const char* name) {
  simdjson::dom::parser parser;
  std::string_view text;
  return std::string{parser.parse(json)[name].get(text) == simdjson::SUCCESS ? text : ""};
}

bool is_loopback(std::string_view url) {
  url.remove_prefix(std::min(url.size(), url.find("://") + 3));
  return url.starts_with("127.") || url.starts_with("[::1]") || url.starts_with("localhost:");
}

/// A node serves HTTPS with either the certificate in its `tls.dir` or one for its host name, so both are
/// tried.
std::vector<NodeRoute> list_node_routes(const std::vector<std::string>& urls, const NodeAccess& access) {
  const std::string& tls_dir = access.target.connection.settings.network.tls_dir;
  std::vector<NodeRoute> routes;
  for (const std::string& url : urls) {
    if (!tls_dir.empty() && url.starts_with("https://")) {
      routes.push_back({url, detail::CertificateFiles{tls_dir}.authority,
                        detail::get_node_certificate_name(access.target.application)});
    }
    routes.push_back({url, access.ca_file});
  }
  return routes;
}

std::string fetch(const NodeRoute& route, const std::string& path, const NodeAccess& access,
                  std::chrono::seconds timeout) {
  const detail::HttpCall call{.url = route.url + path,
                              .bearer_token = access.target.connection.settings.http.token,
                              .authority = route.ca_file,
                              .timeout = timeout,
                              .connect_timeout = connect_timeout,
                              .largest_reply_mib = largest_reply_mib,
                              // A proxy would see the token.
                              .uses_proxy = false,
                              .server_name = route.server_name};
  auto [status, body, redirect] = call.send();
  if (status == 200) return std::move(body);
  if (status == 401) throw SetupError{"it wants its token: see --http-token-file"};
  std::string why = text_field(body, "error");
  if (why.empty()) why = fmt::format("it answers with the status {}", status);
  if (status >= 500) throw Unavailable{why};
  throw SetupError{why};
}

}  // namespace

const NodeAccess& add_node_access(Command& command) {
  auto& access = command.keep<std::optional<NodeAccess>>().emplace(
      NodeAccess{add_target(command, {"http.token", "http.token.file", "tls.dir"})});
  command.option("--url", access.url, "URL", "Ask this node, as through a tunnel");
  command.option("--http-ca", access.ca_file, "FILE", "Trust this PEM authority for the nodes' HTTPS");
  return access;
}

NodeApi::NodeApi(const NodeAccess& access, const detail::ControlState& state) : access_(access) {
  std::vector<std::string> urls;
  std::vector<std::string> reasons;
  for (const auto& [id, member] : state.members) {
    const wire::NodeInfo& node = member.node();
    if (node.http().empty()) {
      reasons.push_back(node.name() + " serves no HTTP");
    } else if (is_loopback(node.http()) && node.machine() != detail::this_machine()) {
      reasons.push_back(node.name() + " serves HTTP only on its own machine");
    } else {
      urls.push_back(node.http());
    }
  }
  reasons.resize(std::min(reasons.size(), most_nodes_asked));
  urls.resize(std::min(urls.size(), most_nodes_asked));
  if (!access.url.empty()) {
    urls = {access.url.substr(0, access.url.find_last_not_of('/') + 1)};
    reasons.clear();
  }
  for (const NodeRoute& route : list_node_routes(urls, access)) {
    const std::string& url = route.url;
    try {
      status_ = fetch(route, "/api/v1/status", access, status_timeout);
      route_ = route;
      // A dead node's port may have gone to another program.
      if (text_field(status_, "application") == access.target.application) return;
      reasons.push_back(url + " is not a node of this application");
    } catch (const Error& error) {
      reasons.push_back(url + ": " + error.what());
    }
  }
  if (reasons.empty()) throw Unavailable{"no node runs"};
  throw Unavailable{fmt::format("no node can be asked ({})", fmt::join(reasons, "; "))};
}

std::string NodeApi::get(const std::string& resource, const std::string& name,
                         const Parameters& parameters) const {
  std::string path = "/api/v1/" + resource;
  if (!name.empty()) path += '/' + detail::url_escaped(name);
  for (char mark = '?'; const auto& [parameter, value] : parameters)
    path += std::exchange(mark, '&') + parameter + '=' + detail::url_escaped(value);
  return fetch(route_, path, access_, query_timeout);
}

}  // namespace millrace::command
