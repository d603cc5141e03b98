#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::detail {

struct HttpReply {
  long status = 0;
  std::string body{};
  /// Where a redirect leads. None is followed, since it might take a password or a body elsewhere.
  std::string redirect{};
};

/// One blocking request over HTTP or HTTPS, from any thread. Empty texts are left out.
struct HttpCall {
  std::string url{};
  /// It makes the call a POST.
  std::optional<std::string_view> body{};
  /// Each as `Name: value`.
  std::vector<std::string> headers{};
  /// `user:password`.
  std::string user_info{};
  std::string bearer_token{};
  /// Each is a PEM file's name, or its text.
  std::string authority{};
  std::string certificate{};
  std::string key{};
  std::chrono::seconds timeout{10};
  /// Zero leaves it to `timeout`.
  std::chrono::seconds connect_timeout{0};
  std::size_t largest_reply_mib = 16;
  /// That of the environment.
  bool uses_proxy = true;
  /// Setting it makes the call fail within a second.
  const std::atomic<bool>* cancelled = nullptr;
  /// The name that the server's certificate must have, instead of the host in `url`. It is not resolved.
  std::string server_name{};

  /// Throws Unavailable, with the cause, if no whole reply comes.
  [[nodiscard]] HttpReply send() const;
};

/// What a Java key store held comes in place of a file's name.
inline bool is_pem_text(const std::string& file) { return file.starts_with("-----BEGIN "); }

/// For a part of a path or of a query.
std::string url_escaped(const std::string& text);

}  // namespace millrace::detail
