#include "millrace/app/http/codec.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "millrace/proto/errors.hpp"

namespace millrace::detail::http {

namespace beast = boost::beast::http;

struct Codec::Parser : beast::request_parser<beast::string_body> {};

Codec::Codec(const Limits& limits) : limits_(limits) {}

Codec::~Codec() = default;

Codec::Step Codec::step() {
  if (!parser_) {
    parser_ = std::make_unique<Parser>();
    parser_->body_limit(limits_.body_bytes);
    parser_->header_limit(static_cast<std::uint32_t>(limits_.header_bytes));
  }
  const bool had_header = parser_->is_header_done();
  while (!parser_->is_done()) {
    boost::beast::error_code error = beast::error::need_more;
    if (read_up_to_ < unread_.size())
      read_up_to_ += parser_->put(boost::asio::buffer(unread_) + read_up_to_, error);
    // The parser bounds neither a chunk's first line nor the trailers.
    const bool is_endless =
        error == beast::error::need_more && unread_.size() - read_up_to_ > limits_.header_bytes;
    if (error == beast::error::header_limit || is_endless)
      return fail(431, fmt::format("the request's header is over {} bytes", limits_.header_bytes));
    if (error == beast::error::body_limit)
      return fail(413, fmt::format("the request's body is over {} bytes", limits_.body_bytes));
    if (error == beast::error::need_more) {
      unread_.erase(0, std::exchange(read_up_to_, 0));
      return Step::needs_bytes;
    }
    if (error) return fail(400, "this is not an HTTP request: " + error.message());
    if (!had_header && parser_->is_header_done()) return take_header();
  }
  request.body = std::move(parser_->get().body());
  return Step::has_request;
}

Codec::Step Codec::take_header() {
  const auto& message = parser_->get();
  request = {.method = message.method() == beast::verb::head ? "GET" : std::string{message.method_string()}};
  for (const auto& field : message) {
    absl::AsciiStrToLower(&request.headers.emplace_back(field.name_string(), field.value()).first);
  }
  try {
    request.set_target(message.target());
  } catch (const FormatError& error) {
    return fail(400, error.what());
  }
  return Step::has_header;
}

bool Codec::has_begun() const { return parser_ && parser_->got_some(); }

std::size_t Codec::body_bytes() const {
  if (!parser_ || !parser_->is_header_done()) return 0;
  return parser_->content_length().value_or(parser_->get().body().size());
}

Codec::Step Codec::fail(unsigned status, const std::string& why) {
  fault = failure(status, why);
  return Step::failed;
}

std::string Codec::encode(const Response& response) {
  const std::unique_ptr<Parser> parser = std::move(parser_);
  keeps_alive_ = parser && parser->is_done() && parser->keep_alive();
  std::string bytes = fmt::format(
      "HTTP/1.1 {} {}\r\nConnection: {}\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n",
      response.status, std::string_view{beast::obsolete_reason(beast::int_to_status(response.status))},
      keeps_alive_ ? "keep-alive" : "close");
  if (response.status != 204)
    bytes += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", response.content_type,
                         response.body.size());
  for (const auto& [name, value] : response.headers) bytes += fmt::format("{}: {}\r\n", name, value);
  bytes += "\r\n";
  if (!parser || parser->get().method() != beast::verb::head) bytes += response.body;
  return bytes;
}

}  // namespace millrace::detail::http
