#include "scenario.hpp"

#include <boost/json.hpp>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace scenarios {
namespace {

namespace json = boost::json;

void read(const json::value& from, std::string& to) { to = from.as_string(); }
void read(const json::value& from, bool& to) { to = from.as_bool(); }
void read(const json::value& from, std::int64_t& to) { to = from.to_number<std::int64_t>(); }
void read(const json::value& from, std::uint64_t& to) { to = from.to_number<std::uint64_t>(); }
void read(const json::value& from, Window& window);
void read(const json::value& from, Node& node);
void read(const json::value& from, Row& row);
void read(const json::value& from, Output& output);
void read(const json::value& from, Step& step);

template <class T>
void read(const json::value& from, std::optional<T>& to) {
  if (!from.is_null()) read(from, to.emplace());
}

template <class T>
void read(const json::value& from, std::vector<T>& to) {
  for (const json::value& element : from.as_array()) read(element, to.emplace_back());
}

/// Reads the members that an object has.
struct Members {
  const json::value& object;

  template <class T>
  const Members& operator()(const char* name, T& to) const {
    if (const json::value* member = object.as_object().if_contains(name)) read(*member, to);
    return *this;
  }
};

void read(const json::value& from, Window& window) {
  Members{from}("type", window.type)("size", window.size)("advance", window.advance)("grace", window.grace);
}

void read(const json::value& from, Node& node) {
  const Members member{from};
  member("id", node.id)("op", node.op)("in", node.in)("topic", node.topic)("topics", node.topics);
  member("type", node.type)("key", node.key)("fn", node.fn)("fns", node.fns)("init", node.init);
  member("subtractor", node.subtractor)("merger", node.merger)("compare", node.compare);
  member("window", node.window)("history", node.history)("grace", node.grace)("onClose", node.on_close);
  member("before", node.before)("after", node.after)("interval", node.interval);
}

void read(const json::value& from, Row& row) {
  read(from.at(0), row.key);
  read(from.at(1), row.value);
  if (from.as_array().size() > 2) read(from.at(2), row.time);
}

void read(const json::value& from, Output& output) {
  for (const auto& topic : from.as_object()) read(topic.value(), output[std::string{topic.key()}]);
}

void read(const json::value& from, Step& step) {
  Members{from}("topic", step.topic)("record", step.record)("advance", step.advance)("expect", step.expect);
}

template <class T>
json::value json_of(const std::optional<T>& value) {
  return value ? json::value(*value) : json::value();
}

}  // namespace

std::map<std::string, std::string> Scenario::sinks() const {
  std::map<std::string, std::string> all;
  for (const Node& node : nodes) {
    const std::string compare = node.compare.empty() ? "sequence" : node.compare;
    if (node.op == "to") all[node.topic] = compare;
    for (const std::string& topic : node.topics) all[topic] = compare;
  }
  return all;
}

Scenario read_scenario(const std::string& path) {
  const std::ifstream file{path};
  if (!file) throw std::runtime_error("the file can't be opened");
  std::ostringstream text;
  text << file.rdbuf();
  const json::value root = json::parse(text.str());

  Scenario scenario;
  const Members member{root};
  member("seed", scenario.seed)("nodes", scenario.nodes)("steps", scenario.steps);
  member("everyUpdate", scenario.every_update)("bulk", scenario.bulk)("partitioned", scenario.partitioned);
  if (scenario.sinks().empty() || scenario.steps.empty()) {
    throw std::runtime_error("a scenario needs a sink and a step");
  }
  return scenario;
}

std::string text_of(const Output& output) {
  json::object topics;
  for (const auto& [topic, rows] : output) {
    json::array& list = topics[topic].emplace_array();
    for (const Row& row : rows) list.push_back({json_of(row.key), json_of(row.value), json_of(row.time)});
  }
  return json::serialize(topics);
}

}  // namespace scenarios
