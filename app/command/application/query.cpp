#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "millrace/app/command/application/node_api.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/cluster/admin.hpp"

namespace millrace::command {
namespace {

using Json = simdjson::dom::element;

constexpr std::size_t page_rows = 10'000;

struct Question {
  std::optional<std::string> store;
  std::optional<std::string> key;
  NodeApi::Parameters parameters;
  std::size_t limit = std::numeric_limits<std::size_t>::max();
};

Cell cell_of(Json value) {
  if (value.is_string()) return value.get_string().value();
  if (value.is_bool()) return value.get_bool().value();
  return value.is_int64() ? Cell{value.get_int64().value()} : Cell{};
}

void list_stores(const NodeApi& api, bool json) {
  const Words columns{"name", "kind", "global", "partitions", "key_format", "value_format"};
  Listing listing{columns};
  simdjson::dom::parser parser;
  for (const Json store : parser.parse(api.get("stores"))["stores"].get_array()) {
    std::vector<Cell> row;
    for (const std::string& column : columns) row.push_back(cell_of(store[column]));
    listing.add(std::move(row));
  }
  listing.print(json);
}

std::string line_of(Json row, bool json) {
  std::vector<Field> fields;
  for (const auto [name, value] : row.get_object()) fields.push_back({std::string{name}, cell_of(value)});
  if (json) return json_object(fields) + '\n';
  std::string line = cell_of(row["key"]).text;
  for (const char* bound : {"start", "end"}) {
    if (std::int64_t time = 0; row[bound].get(time) == simdjson::SUCCESS) line += fmt::format("\t{}", time);
  }
  return line + '\t' + cell_of(row["value"]).text + '\n';
}

/// Returns how many rows it printed.
std::size_t print_rows(const NodeApi& api, const Question& question, bool json) {
  simdjson::dom::parser parser;
  std::size_t printed = 0;
  for (std::string after; printed < question.limit;) {
    NodeApi::Parameters parameters = question.parameters;
    if (question.key) parameters.emplace_back("key", *question.key);
    if (!after.empty()) parameters.emplace_back("after", after);
    parameters.emplace_back("limit", std::to_string(std::min(page_rows, question.limit - printed)));
    const Json page = parser.parse(api.get("stores", question.store.value_or(""), parameters));
    std::string lines;
    for (const Json row : page["rows"].get_array()) {
      lines += line_of(row, json);
      ++printed;
    }
    print(lines);
    if (std::int64_t stale = 0; after.empty() && page["stale_ms"].get(stale) == simdjson::SUCCESS)
      remark(fmt::format("read from standbys that are up to {} ms behind", stale));
    if (!page["next"].is_string()) break;
    after = page["next"].get_string().value();
  }
  return printed;
}

void add_parameters(Command& command, NodeApi::Parameters& parameters) {
  const auto add = [&](const std::string& name, const std::string& kind, std::string help) {
    command.add({"--" + name, kind, std::move(help), [&parameters, name, kind](const std::string& word) {
                   parameters.emplace_back(name, kind.empty() ? "true" : word);
                 }});
  };
  const auto add_time = [&](std::string option, const std::string& name, std::string help) {
    add_time_option(
        command, std::move(option),
        [&parameters, name](Timestamp time) { parameters.emplace_back(name, std::to_string(time)); },
        std::move(help));
  };
  add("from", "KEY", "Keys from this one on, in the order of their bytes");
  add("to", "KEY", "Keys up to this one, included");
  add("prefix", "KEY", "Keys that start with this");
  add_time("--time-from", "time_from", "Windows, sessions or versions from this time on");
  add_time("--time-to", "time_to", "Those up to this time");
  add_time("--as-of", "as_of", "Of a versioned store, the rows as they were at this time");
  add("reverse", "", "In descending order");
  add("standby", "", "Read standbys, which answer while a task is halted or moving");
}

}  // namespace

void add_query(Command& command) {
  const NodeAccess& access = add_node_access(command);
  auto& question = command.keep<Question>();
  command.argument("STORE", question.store, "Without one, list the stores");
  command.argument("KEY", question.key,
                   "As text: a number in decimal, a struct as JSON. Without one, all rows");
  add_parameters(command, question.parameters);
  command.option("-n,--limit", question.limit, "N", "Stop after this many rows");
  command.set_footer(
      "Prints a line for each row: the key, a window's start and end, and the value, with tabs "
      "between.\nExits with 4 if KEY has no row.");
  command.run([&] {
    const Target& target = access.target;
    const NodeApi api{access, detail::Admin{target.log(), target.application}.state()};
    if (!question.store) return list_stores(api, target.json), 0;
    return print_rows(api, question, target.json) == 0 && question.key ? exit_negative : 0;
  });
}

}  // namespace millrace::command
