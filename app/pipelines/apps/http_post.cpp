#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "millrace/app/command/output.hpp"
#include "millrace/app/config/fields.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/http_call.hpp"

namespace millrace::pipelines {
namespace {

struct HttpPostOptions {
  std::string target;
  std::optional<std::string> data;
  std::optional<std::string> file;
  command::Words headers;
  bool lines = false;
  std::string token;
  std::string ca_file;
};

std::string body_of(const HttpPostOptions& options) {
  if (options.data.has_value() == options.file.has_value()) throw SetupError{"give either --data or --file"};
  if (options.data) return *options.data;
  std::ifstream file{*options.file == "-" ? "/dev/stdin" : *options.file, std::ios::binary};
  file.peek();
  if (file.fail()) throw SetupError{fmt::format("can't read '{}'", *options.file)};
  return (std::ostringstream{} << file.rdbuf()).str();
}

int post(const HttpPostOptions& options) {
  constexpr std::size_t longest_shown = 4096;
  detail::HttpCall call{.url = options.target,
                        .headers = options.headers,
                        .bearer_token = options.token,
                        .authority = options.ca_file,
                        .timeout = std::chrono::seconds{90}};
  if (options.lines) call.headers.emplace_back("Content-Type: application/x-ndjson");
  const auto is_one_line = [](const std::string& text) {
    return text.find_first_of("\r\n") == std::string::npos;
  };
  for (const std::string& line : call.headers) {
    if (!line.contains(':') || !is_one_line(line))
      throw SetupError{"a header is one line, with a name, ':' and a value"};
  }
  if (!is_one_line(options.token)) throw SetupError{"a token is one line"};
  const std::string body = body_of(options);
  call.body = body;

  detail::HttpReply reply;
  try {
    reply = call.send();
  } catch (const Unavailable& error) {
    throw Error{fmt::format("no answer: {}", error.what())};
  }
  if (reply.body.ends_with('\n')) reply.body.pop_back();
  command::print(fmt::format("{} {}\n", reply.status, command::inert(reply.body.substr(0, longest_shown))));
  return reply.status / 100 == 2 ? 0 : 1;
}

}  // namespace

void add_http_post(command::Command& root) {
  command::Command& command =
      root.subcommand("http", {}).subcommand("post", "Send to an http source, and print its answer");
  auto& options = command.keep<HttpPostOptions>();
  command.option("--target", options.target, "URL", "Such as http://localhost:9100").required = true;
  command.option("--data", options.data, "TEXT", "The body");
  command.option("--file", options.file, "FILE", "Holds the body; - is standard input");
  command.flag("--lines", options.lines, "Each line is a record");
  command.option("-H,--header", options.headers, "NAME:VALUE", "May be repeated");
  command.add(
      {"--http-token-file", "FILE", "Holds the source's token", [&options](const std::string& file) {
         detail::field::secret_file(options.token).take({"http.token.file", file, "--http-token-file"});
       }});
  command.option("--ca-file", options.ca_file, "FILE", "The authority to trust");
  command.run([&options] { return post(options); });
}

}  // namespace millrace::pipelines
