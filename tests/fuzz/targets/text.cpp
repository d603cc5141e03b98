// Requests, and records as text.
#include <algorithm>

#include "millrace/app/command/formats.hpp"
#include "millrace/app/command/record_json.hpp"
#include "millrace/app/http/codec.hpp"
#include "millrace/app/http/gate.hpp"
#include "millrace/app/line_reader.hpp"
#include "millrace/app/pipelines/apps/values.hpp"
#include "millrace/app/record_lines.hpp"
#include "millrace/app/safe_text.hpp"
#include "millrace/proto/http_call.hpp"
#include "millrace/proto/structs/json_document.hpp"
#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {
namespace {

using namespace detail;
using namespace std::string_literals;

/// The requests that the codec makes of the bytes, if they come in pieces of this size.
std::vector<std::string> requests_in(std::string_view bytes, std::size_t piece, const http::Limits& limits) {
  using Step = http::Codec::Step;
  std::vector<std::string> requests;
  http::Codec codec{limits};
  for (Step step = Step::needs_bytes; step != Step::failed; step = codec.step()) {
    if (step == Step::has_header) http::check_request_access({}, codec.request, std::nullopt);
    if (step == Step::has_request) {
      require(codec.request.body.size() <= limits.body_bytes, "no body is over the limit");
      requests.push_back(codec.request.method + " " + codec.request.path + " " + codec.request.body);
      codec.encode({});
      if (!codec.keeps_alive()) return requests;
    }
    if (step != Step::needs_bytes) continue;
    if (bytes.empty()) return requests;
    codec.feed(bytes.substr(0, piece));
    bytes.remove_prefix(std::min(piece, bytes.size()));
  }
  require_json(codec.fault.body);
  return requests;
}

bool http_request(std::string_view input) {
  http::Limits tight;
  tight.body_bytes = 8;
  tight.header_bytes = 128;
  requests_in(input, 50, tight);
  const std::vector<std::string> whole = requests_in(input, input.size(), {});
  require(requests_in(input, 3, {}) == whole, "it makes no difference how the bytes arrive");
  return !whole.empty();
}

bool http_target(std::string_view input) {
  const std::string escaped = url_escaped(std::string{input});
  http::Request ours;
  ours.set_target("/" + escaped + "?key=" + escaped);
  require(ours.path.substr(1) == input && ours.parameter("key") == input, "escaped text arrives as it was");
  return accepts([&] { http::Request{}.set_target(input); });
}

bool lines(std::string_view input) {
  std::size_t count = 0;
  const auto visit = [&](std::string_view line) {
    require(!line.contains('\n') && !line.ends_with('\r'), "a line has no line end");
    ++count;
  };
  if (!accepts<SetupError>([&] {
        for (LineReader reader{file_with(input)}; reader.read(-1, visit);) {
        }
      }))
    return false;
  require(count - static_cast<std::size_t>(std::ranges::count(input, '\n')) <= 1, "no line is lost");
  return true;
}

const std::vector<TextFormat>& formats() {
  static const std::vector<TextFormat> all = [] {
    std::vector<TextFormat> named;
    for (const char* name :
         {"int8", "int64", "float32", "float64", "hex", "base64", "json", "string@1s", "int32@session"})
      named.push_back(command::named_format(name, {}));
    return named;
  }();
  return all;
}

/// As text, and as bytes, in each format.
bool text_format(std::string_view input) {
  bool is_read = false;
  for (const TextFormat& format : formats()) {
    std::string text;
    if (accepts([&] { format.append_json(text, input); })) require_json(text);
    std::string bytes;
    if (!accepts([&] { format.from_text(input, bytes); })) continue;
    is_read = true;
    std::string again;
    format.append_text(text = {}, bytes);
    require_same(format.from_text(text, again), bytes, "what is printed is read as the same bytes");
  }
  return is_read;
}

bool record_line(std::string_view input) {
  RecordLines lines{{formats().back(), {}}, "::"};
  lines.set_null("-");
  RecordView record;
  bool is_record = false;
  if (!accepts([&] { is_record = lines.read(input, record); }) || !is_record) return false;
  std::string shown;
  lines.append(shown, record, true);
  require(is_utf8(shown) && shown.find_first_of("\n\r\x1b") == shown.size() - 1,
          "a terminal gets one inert line");
  return true;
}

bool json_record(std::string_view input) {
  const TopicText text{formats().at(1), {}};
  command::JsonRecords first{text};
  LogRecord one;
  bool is_record = false;
  if (!accepts([&] { is_record = first.read(input, one); }) || !is_record) return false;
  std::string line;
  command::append_record_json(line, text, 0, one);
  command::JsonRecords second{text};
  LogRecord other;
  require(second.read(line, other) && one.key == other.key && one.value == other.value &&
              one.timestamp == other.timestamp && one.headers == other.headers,
          "what consume prints, produce reads");
  return true;
}

bool sqlite_value(std::string_view input) {
  simdjson::dom::parser parser;
  std::deque<std::string> kept;
  std::string one;
  std::string json;
  if (!accepts([&] {
        const pipelines::Value value = pipelines::value_of(parse_json(parser, input), kept);
        pipelines::append_exact(one, value);
        pipelines::append_json(json, value);
      }))
    return false;
  std::string other;
  pipelines::append_exact(other, pipelines::value_of(parse_json(parser, json), kept));
  require_same(one, other, "a column's value is read as it was written");
  return true;
}

bool safe_text(std::string_view input) {
  const std::string quoted = json_quoted(input);
  for (const std::string& text : {quoted, inert(input)}) {
    require(is_utf8(text) && std::ranges::none_of(text, [](unsigned char byte) { return byte < ' '; }),
            "no terminal acts on it");
    require_same(inert(text), text, "what is inert stays as it is");
  }
  simdjson::dom::parser parser;
  const std::string_view read = parse_json(parser, quoted).get_string();
  if (is_utf8(input)) require_same(read, input, "a JSON string holds its text");
  return true;
}

}  // namespace

Targets text_targets() {
  return {
      {"http_request",
       http_request,
       {"GET /api/v1/stores/a?key=b%20c&limit=1 HTTP/1.1\r\nHost: localhost:1\r\nOrigin: "
        "http://localhost:1\r\n\r\n"
        "POST / HTTP/1.1\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello",
        "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5;a=b\r\nhello\r\n0\r\nA: b\r\n\r\n"}},
      {"http_target", http_target, {"/a%2Fb+c?key=%00+x&&reverse"}},
      {"lines", lines, {"\xEF\xBB\xBFone\r\n\ntwo"}},
      {"text_format",
       text_format,
       {"-12", " +1.5e3 ", "nan", "00ff", "YWI=", R"({ "a": [1.0] })", "k@-1000-0", "7@5-9"},
       {"\x43\xf8\0\0\0\0\0\0"s}},
      {"record_line", record_line, {"7@5-9::a\x1b[0m", "-::-"}},
      {"json_record",
       json_record,
       {R"({"offset":1,"timestamp":5,"key":7,"value":"a","headers":[{"name":"n","value":null},{"name":"b","base64":"/w=="}]})"}},
      {"sqlite_value", sqlite_value, {"-1.5e300", "12", R"({"base64":"/w=="})", R"(["a",true])"}},
      {"safe_text", safe_text, {"a\"\\\x1b\n\xff\u00e9\u009b\u2028\U0001F600"}},
  };
}

}  // namespace millrace::fuzz
