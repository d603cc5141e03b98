#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include "millrace/app/config/fields.hpp"
#include "millrace/app/http/server.hpp"
#include "millrace/app/pipelines/apps/intake.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/app/pipelines/programs.hpp"
#include "millrace/app/record_lines.hpp"
#include "millrace/app/stop_signals.hpp"

namespace millrace::pipelines {
namespace {

namespace http = detail::http;

constexpr std::size_t most_connections = 1000;
constexpr std::size_t largest_body = 64 << 20;
/// Of a request's records. A key from a header is repeated in each.
constexpr std::size_t largest_batch = 2 * largest_body;

struct HttpSourceOptions {
  std::string host = "127.0.0.1";
  std::int32_t port = 8080;
  std::int32_t instance = 0;
  std::string key_header;
  std::size_t max_body = 1 << 20;
  std::chrono::milliseconds max_wait{2000};
};

/// Turns requests into records. Each call throws FormatError.
class BodyReader {
 public:
  BodyReader(const HttpSourceOptions& options, detail::TopicText formats)
      : key_header_(absl::AsciiStrToLower(options.key_header)), formats_(std::move(formats)) {}

  const RecordBuffer& read(const http::Request& request) {
    for (const auto& [name, value] : request.parameters) {
      if (name != "lines" && name != "key-separator")
        throw FormatError{"the only parameters are lines and key-separator"};
      if (name == "lines" ? !value.empty() && value != "true" : value.empty())
        throw FormatError{"the parameter " + name + " has no such value"};
    }
    if (request.header("content-encoding").value_or("identity") != "identity")
      throw FormatError{"the body must not be compressed"};
    const std::string separator{request.parameter("key-separator").value_or("")};
    const std::string type = absl::AsciiStrToLower(std::string{request.header("content-type").value_or("")});
    const NullableBytes key = separator.empty() ? key_of(request) : std::nullopt;
    records_.clear();
    if (!separator.empty() || request.parameter("lines") || type.starts_with("application/x-ndjson")) {
      add_lines(request.body, key, {formats_, separator});
    } else {
      records_.append({key, formats_.value.from_text(request.body, value_), system_time()});
    }
    return records_;
  }

 private:
  NullableBytes key_of(const http::Request& request) {
    if (key_header_.empty()) return {};
    const auto text = request.header(key_header_);
    if (!text) throw FormatError{fmt::format("the header {} is missing", key_header_)};
    return formats_.key.from_text(*text, key_);
  }

  void add_lines(absl::string_view body, NullableBytes key, detail::RecordLines lines) {
    absl::ConsumePrefix(&body, "\xEF\xBB\xBF");
    RecordView record{.timestamp = system_time()};
    for (std::size_t number = 1; absl::string_view line : absl::StrSplit(body, '\n')) {
      absl::ConsumeSuffix(&line, "\r");
      try {
        if (lines.read({line.data(), line.size()}, record))
          records_.append({key ? key : record.key, record.value, record.timestamp});
      } catch (const FormatError& error) {
        throw FormatError{fmt::format("line {}: {}", number, error.what())};
      }
      if (records_.bytes().size() > largest_batch)
        throw FormatError{"the request's records come to over 128 MiB"};
      ++number;
    }
  }

  std::string key_header_;
  detail::TopicText formats_;
  std::string key_;
  std::string value_;
  RecordBuffer records_;
};

http::Options server_options(const HttpSourceOptions& options, const HttpSettings& access) {
  const std::int64_t port = std::int64_t{options.port} + options.instance;
  if (options.port == 0 || port > 65535) throw SetupError{"--port must be from 1 to 65535"};
  if (options.max_body == 0 || options.max_body > largest_body)
    throw SetupError{"--max-body must be from 1 byte to 64MiB"};
  const bool needs_brackets = options.host.contains(':') && !options.host.starts_with('[');
  return {.listen = needs_brackets ? fmt::format("[{}]:{}", options.host, port)
                                   : fmt::format("{}:{}", options.host, port),
          .token = access.token,
          .certificate_file = access.certificate_file,
          .key_file = access.key_file,
          .allowed_hosts = access.allowed_hosts,
          .limits = {.body_bytes = options.max_body, .connections = most_connections},
          .access = http::Access::local_users};
}

void run_http_source(Frame& frame, const HttpSourceOptions& options) {
  const http::Options listening = server_options(options, frame.settings().http);
  Intake intake{frame, frame.topic(), options.max_wait};
  BodyReader reader{options, frame.formats()};
  const detail::StopSignals signals{[&] { intake.close(); }};
  const http::Server server{listening, [&](const http::Request& request, http::Respond respond) {
                              if (request.path != "/") return respond(http::failure(404, "post to /"));
                              if (request.method != "POST") {
                                http::Response response = http::failure(405, "use POST");
                                response.headers = {{"Allow", "POST"}};
                                return respond(std::move(response));
                              }
                              try {
                                const RecordBuffer& records = reader.read(request);
                                intake.submit(records, std::move(respond));
                              } catch (const FormatError& error) {
                                respond(http::failure(400, error.what()));
                              }
                            }};
  // Only one process at a time can hold the address, so only its successor fences it.
  intake.run(fmt::format("{}-millrace-{}-{}", frame.settings().application_id, this_host(), listening.listen),
             [&] {
               fmt::print(stderr, "listening at {}\n", server.url());
               frame.announce_ready();
             });
}

}  // namespace

void add_http_source(command::Command& root) {
  Frame& frame = Frame::add(
      root, "http", "source", "Write what is posted to the output, and answer once it is committed",
      {"http.token", "http.token.file", "http.certificate", "http.key", "http.allowed.host"});
  command::Command& command = frame.command();
  auto& options = command.keep<HttpSourceOptions>();
  command.option("--port", options.port, "N", "By default 8080");
  command.option("--host", options.host, "ADDRESS", "By default 127.0.0.1; beyond loopback it needs a token");
  command.option("--instance", options.instance, "N", "Added to the port");
  command.option("--key-header", options.key_header, "NAME", "Take the key from this header");
  command.add({"--max-body", "SIZE", "By default 1MiB", [&options](const std::string& size) {
                 detail::field::size(options.max_body).take({"max.body", size, "--max-body"});
               }});
  command.option("--max-wait", options.max_wait, "TIME",
                 "Answer 503 while a commit takes longer; by default 2s");
  frame.run([&] { run_http_source(frame, options); });
}

}  // namespace millrace::pipelines
