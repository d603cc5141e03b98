#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "millrace/app/monitor/pages.hpp"
#include "millrace/app/monitor/row_pager.hpp"
#include "millrace/app/text_format.hpp"

namespace millrace::detail {
namespace {

using http::Json;

constexpr std::int64_t usual_rows = 100;
constexpr std::int64_t most_rows = 10'000;

/// Hands out a request's parameters, and knows which were never asked for.
class Parameters {
 public:
  explicit Parameters(const http::Request& request) : left_(request.parameters) {}

  std::optional<std::string> text(const std::string& name) {
    auto entry = left_.extract(name);
    return entry ? std::optional{std::move(entry.mapped())} : std::nullopt;
  }

  std::optional<std::int64_t> number(const std::string& name, std::int64_t least = 0,
                                     std::int64_t most = end_of_time) {
    const auto given = text(name);
    if (!given) return std::nullopt;
    const std::string_view digits = *given;
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end() || value < least || value > most)
      throw FormatError{
          fmt::format("the parameter '{}' must be a whole number from {} to {}", name, least, most)};
    return value;
  }

  bool flag(const std::string& name) {
    const std::string given = text(name).value_or("false");
    if (given != "true" && given != "false")
      throw FormatError{fmt::format("the parameter '{}' must be true or false", name)};
    return given == "true";
  }

  void check_all_used(const std::string& store) const {
    if (!left_.empty())
      throw FormatError{fmt::format("the store '{}' takes no parameter '{}'", store, left_.begin()->first)};
  }

 private:
  decltype(http::Request::parameters) left_;
};

PageQuery query_of(Parameters& parameters, StoreKind kind, const TextFormat& keys) {
  const auto key = [&](const std::string& name) -> std::optional<std::string> {
    const auto text = parameters.text(name);
    std::string scratch;
    return text ? std::optional{std::string{keys.from_text(*text, scratch)}} : std::nullopt;
  };
  PageQuery query{.rows = {.key = key("key"),
                           .from = key("from"),
                           .to = key("to"),
                           .prefix = key("prefix").value_or(""),
                           .reverse = parameters.flag("reverse"),
                           .limit = static_cast<std::size_t>(
                               parameters.number("limit", 1, most_rows).value_or(usual_rows))},
                  .after = parameters.text("after").value_or("")};
  if (kind == StoreKind::key_value) return query;
  const auto from = parameters.number("time_from");
  const auto to = parameters.number("time_to");
  query.rows.time_from = from.value_or(start_of_time);
  (kind == StoreKind::session ? query.latest_start : query.rows.time_to) = to.value_or(end_of_time);
  if (kind == StoreKind::versioned && !from && !to)
    query.rows.as_of = parameters.number("as_of").value_or(end_of_time);
  return query;
}

// A row that has no text form, such as one with NaN in a struct, must not hide the others.
std::string text_of(const TextFormat& format, const std::string& bytes) {
  try {
    std::string text;
    format.append_text(text, bytes);
    return is_utf8(text) ? text : inert(text);
  } catch (const Error&) {
    return absl::CHexEscape(bytes);
  }
}

}  // namespace

Json rows_page(const Session& session, const std::string& store, const http::Request& request) {
  Parameters parameters{request};
  std::chrono::milliseconds stale{0};
  FromStandby standby;
  if (parameters.flag("standby")) {
    standby = [&](const Staleness& staleness) { stale = std::max(stale, staleness.age); };
  }
  StoreAccess access = session.access(store, standby);
  const StoreSpec& spec = *access.spec;
  if (spec.kind == StoreKind::internal)
    throw SetupError{fmt::format("the store '{}' is an operator's own, and can't be read", store)};
  if (const auto only = parameters.number("partition", 0, access.partitions - 1)) {
    access.partitions = 1;
    access.ask = [ask = access.ask, only](std::int32_t, const StoreQuery& query) {
      return ask(static_cast<std::int32_t>(*only), query);
    };
  }

  const TopicUse use{.registry = session.registry};
  const TextFormat keys{spec.key_format, spec.forms.key.get(), use.for_key(), Form::stored};
  const TextFormat values{spec.value_format, spec.forms.value.get(), use, Form::stored};
  PageQuery query = query_of(parameters, spec.kind, keys);
  parameters.check_all_used(store);
  const RowPage page = read_page(access, std::move(query));

  const auto row_json = [&](const StoreRow& row) {
    std::vector<Json::Field> fields{{"key", text_of(keys, row.key)}, {"value", text_of(values, row.value)}};
    const Timestamp timestamp = spec.kind == StoreKind::versioned ? row.time : row.timestamp;
    fields.emplace_back("timestamp", timestamp == no_time ? Json{} : Json{timestamp});
    if (spec.kind == StoreKind::window)
      fields.insert(fields.end(), {{"start", row.time}, {"end", shifted(row.time, spec.window_size)}});
    if (spec.kind == StoreKind::session) fields.insert(fields.end(), {{"start", row.sub}, {"end", row.time}});
    return Json::object_of(fields);
  };
  std::vector<Json::Field> fields{{"rows", Json::array(page.rows, row_json)},
                                  {"next", Json::null_if_empty(page.next)}};
  if (standby) fields.emplace_back("stale_ms", stale.count());
  return Json::object_of(fields);
}

}  // namespace millrace::detail
