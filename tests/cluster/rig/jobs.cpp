#include "tests/cluster/rig/jobs.hpp"

#include "examples/words.hpp"

namespace rig {
namespace {

using std::string;
using Lines = millrace::Stream<string, string>;

Lines inspected(const Lines& lines, const Hook& hook) {
  return lines
      .peek([hook](const string& /*key*/, const string& value) {
        if (hook) hook(value);
      })
      .named("inspect");
}

string with_region(const string& line, const string& region) { return region + " " + line; }

}  // namespace

millrace::Topology tally(const string& id, const Variant& variant) {
  millrace::Topology topology{id};
  const auto topics =
      variant.pattern ? millrace::Topics{millrace::Pattern{id + "-in.*"}} : millrace::Topics{id + "-in"};
  Lines lines = inspected(topology.stream<string, string>(topics), variant.hook);
  if (variant.extra_filter)
    lines = lines.filter([](const string&, const string& value) { return !value.empty(); });
  lines.to(id + "-out");
  if (variant.last_value) {
    lines.group_by_key().reduce([](const string&, const string& value) { return value; }, variant.store);
  } else if (!variant.store.empty()) {
    lines.group_by_key().count(variant.store);
  }
  if (variant.by_value)
    lines.group_by([](const string&, const string& value) { return value; })
        .count("by-value")
        .to(id + "-by-value");
  if (variant.reads_table) {
    const auto table = topology.table<string, string>(id + "-other");
    table.to(id + "-other-copy");
    if (variant.joins) lines.join(table, with_region, "lookup").to(id + "-joined");
  }
  return topology;
}

millrace::Topology words_and_regions(const string& id, const Hook& hook) {
  millrace::Topology topology{id};
  const Lines lines = inspected(topology.stream<string, string>(id + "-in"), hook);
  lines.flat_map_values([](const string& line) { return split_words(line); })
      .group_by([](const string&, const string& word) { return word; })
      .count("counts")
      .to(id + "-counts");
  lines.select_key([](const string&, const string& line) { return line.substr(0, line.find(' ')); })
      .join(topology.table<string, string>(id + "-other"), with_region, "regions")
      .to(id + "-out");
  return topology;
}

millrace::Topology timelines(const string& id) {
  using namespace std::chrono_literals;
  millrace::Topology topology{id};
  const Lines lines = topology.stream<string, string>(id + "-in");
  lines.to_table().materialize("latest");
  lines.to_table().versioned(1h, "versions");
  lines.group_by_key().windowed_by(millrace::TumblingWindows{10s, 1h}).count("windows");
  lines.group_by_key().windowed_by(millrace::SessionWindows{1s, 1h}).count("sessions");
  return topology;
}

millrace::Topology halves(const string& id) {
  millrace::Topology topology{id};
  topology.stream<string, std::int64_t>(id + "-in")
      .map_values([](std::int64_t number) { return static_cast<double>(number) / 2; })
      .to(id + "-out");
  return topology;
}

}  // namespace rig
