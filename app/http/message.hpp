#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace millrace::detail::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  /// A HEAD request comes as a GET.
  std::string method;
  /// Decoded, as are the parameters.
  std::string path{};
  std::map<std::string, std::string, std::less<>> parameters{};
  /// With names in lower case.
  Headers headers{};
  std::string body{};

  /// Sets the path and the parameters. Throws FormatError for a bad escape, or a parameter that is repeated.
  void set_target(std::string_view target);

  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const;
  [[nodiscard]] std::optional<std::string_view> parameter(std::string_view name) const;
};

struct Response {
  unsigned status = 200;
  std::string body{};
  std::string content_type = "application/json";
  /// Sent as they are, so they must hold no client's text.
  Headers headers{};
};

/// Answers one request. It may be called from any thread, at any time; all but the first call do nothing.
using Respond = std::function<void(Response)>;

/// Its body is {"error": why}.
Response failure(unsigned status, std::string_view why);

}  // namespace millrace::detail::http
