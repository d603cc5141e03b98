// The embedded log, the test driver and the command.
#include <fmt/core.h>

#include <fstream>

#include "job.hpp"

namespace width {
namespace {

using Record = millrace::Record<Key, Number>;

std::vector<Record> records_of(Size size) {
  std::vector<Record> records;
  for (const Event& event : make_events(size)) records.push_back({event.key, event.value, event.time});
  return records;
}

millrace::Topology counting() {
  millrace::Topology topology{"width"};
  stream_of(topology).group_by_key().count("counts").to("out");
  return topology;
}

/// Writes the records at once or one by one, reads them back, and times one of the two.
Cost time_log(Size size, bool one_by_one, bool reads) {
  const std::vector<Record> records = records_of(size);
  const Folder folder;
  millrace::Node node{counting(), settings_in(folder, 1)};
  node.start();
  const Cost writing = cost_of(size.records, [&] {
    if (!one_by_one) return node.write_all("unread", records);
    for (const Record& record : records) node.write("unread", record);
  });
  std::size_t heard = 0;
  const auto hear = [&](const Record& record) { check(record == records.at(heard++), "a record is wrong"); };
  const Cost reading = cost_of(size.records, [&] {
    node.subscribe<Key, Number>("unread", hear, millrace::From::beginning);
    node.wait_until_idle();
  });
  node.stop();
  check(heard == records.size(), "records are missing");
  return reads ? reading : writing;
}

Cost time_driver(Size size, bool one_by_one) {
  const std::vector<Record> records = records_of(size);
  millrace::TestDriver driver{counting()};
  std::vector<Record> output;
  const Cost cost = cost_of(size.records, [&] {
    for (const Record& record : records) {
      driver.enqueue("left", record);
      if (one_by_one) driver.run();
    }
    driver.run();
    output = driver.read<Key, Number>("out");
  });
  ByKey<Number> counts;
  for (const Record& record : output) counts[*record.key] = *record.value;
  for (const Record& record : records) --counts[*record.key];
  check(std::ranges::all_of(counts, [](const auto& row) { return row.second == 0; }), "a count is wrong");
  return cost;
}

Cost time_driver_start(Size size) {
  const Number starts = size.records / 4000;
  const millrace::Topology topology = counting();
  return cost_of(starts, [&] {
    for (Number start = 0; start < starts; ++start) {
      millrace::TestDriver driver{topology};
      driver.write<Key, Number>("left", {"key", 0});
      check(driver.store<Key, Number>("counts").get("key") == 1, "the count is wrong");
    }
  });
}

Cost time_command(Size size, const std::string& format, bool consumes) {
  const Folder folder;
  if (format == "protobuf") size.records /= 10;
  std::string lines;
  for (const Event& event : make_events(size)) {
    lines += fmt::format(
        R"({0}:{{"id":"7","customer":"{0}","placed":"9","lines":[{{"product":"tea","quantity":{1},"price":1.5}}]}})",
        event.key, event.value + 1);
    lines += '\n';
  }
  const std::string path = folder.path.string();
  std::ofstream{path + "/lines"} << lines;
  std::ofstream{path + "/order.avsc"} << R"({"type": "record", "name": "Order", "fields": [
      {"name": "id", "type": "string"}, {"name": "customer", "type": "string"}, {"name": "placed", "type": "string"},
      {"name": "lines", "type": {"type": "array", "items": {"type": "record", "name": "Line", "fields": [
          {"name": "product", "type": "string"}, {"name": "quantity", "type": "int"},
          {"name": "price", "type": "double"}]}}}]})";
  const std::string file = format == "avro"       ? ":" + path + "/order.avsc"
                           : format == "protobuf" ? ":" WIDTH_DIR "/order.proto"
                                                  : "";
  const std::string options = fmt::format("-s : -p 0 -V '{}{}' --data-dir '{}'", format, file, path);
  const Cost producing =
      cost_of(size.records, [&] { run_command(fmt::format("produce orders '{}/lines' {}", path, options)); });
  std::string printed;
  const Cost consuming = cost_of(size.records, [&] { printed = run_command("consume orders " + options); });
  check(printed == lines, "the lines did not come back");
  return consumes ? consuming : producing;
}

}  // namespace

void add_tool_cases(Cases& cases) {
  cases.push_back({"log: write_all", "record", [](Size size) { return time_log(size, false, false); }});
  cases.push_back({"log: subscribe", "record", [](Size size) { return time_log(size, false, true); }});
  cases.push_back({"log: write", "call",
                   [](Size size) { return time_log({size.records / 1000, size.keys}, true, false); }});
  cases.push_back({"test driver: enqueue", "record", [](Size size) { return time_driver(size, false); }});
  cases.push_back({"test driver: write", "call",
                   [](Size size) { return time_driver({size.records / 100, size.keys}, true); }});
  cases.push_back({"test driver: a whole test", "call", time_driver_start});
  for (const std::string format : {"string", "json", "avro", "protobuf"}) {
    for (const bool consumes : {false, true}) {
      cases.push_back({fmt::format("command: {} {}", consumes ? "consume" : "produce", format), "record",
                       [=](Size size) { return time_command(size, format, consumes); }});
    }
  }
}

}  // namespace width
