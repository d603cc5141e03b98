#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "millrace/app/http/server.hpp"

namespace millrace::detail::http {

/// Turns one connection's bytes into requests, and responses into its bytes.
class Codec {
 public:
  enum class Step : std::uint8_t {
    needs_bytes,
    /// `request` has all but its body.
    has_header,
    has_request,
    /// `fault` says why. Nothing more can be read.
    failed,
  };

  explicit Codec(const Limits& limits);
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec();

  void feed(std::string_view bytes) { unread_ += bytes; }

  /// Reads as far as the next thing to report.
  Step step();

  /// The bytes that answer the request in hand. The next `step` begins another.
  std::string encode(const Response& response);

  /// Whether the connection may be used after the answer that was last encoded.
  [[nodiscard]] bool keeps_alive() const { return keeps_alive_; }

  /// Whether any of a request has come since the last answer.
  [[nodiscard]] bool has_begun() const;
  /// What the body in hand takes, or has said that it will.
  [[nodiscard]] std::size_t body_bytes() const;

  Request request;
  Response fault;

 private:
  struct Parser;

  Step take_header();
  Step fail(unsigned status, const std::string& why);

  const Limits& limits_;
  std::unique_ptr<Parser> parser_;
  std::string unread_;
  std::size_t read_up_to_ = 0;
  bool keeps_alive_ = false;
};

}  // namespace millrace::detail::http
