#pragma once

#include <chrono>
#include <functional>

#include "tests/engine/text.hpp"

using namespace std::chrono_literals;
using millrace::TestDriver;
using millrace::TimeKind;
using millrace::Timestamp;
using millrace::Topology;
using TextRecord = millrace::Record<Text, Text>;
using TextStream = millrace::Stream<Text, Text>;
using Context = millrace::ProcessorContext<Text, Text>;
using TextTimer = millrace::KeyTimer<Text>;

/// One processor type for most tests, so that the operator is compiled once.
struct Script {
  std::function<void(Context&)> at_init = [](Context&) {};
  std::function<void(TextRecord&, Context&)> at_record = [](TextRecord&, Context&) {};
  std::function<void(const TextTimer&, Context&)> at_timer = [](const TextTimer& timer, Context& context) {
    context.forward(timer.key, "timer" + timer.name);
  };
  std::function<void()> at_close = [] {};

  void init(Context& context) const { at_init(context); }
  void process(TextRecord& record, Context& context) const { at_record(record, context); }
  void on_timer(const TextTimer& timer, Context& context) const { at_timer(timer, context); }
  void close() const { at_close(); }
};

/// Adds the processor between the topics `in` and `out`.
template <class... Stores>
Topology around(Topology topology, const Script& script, const Stores&... stores) {
  topology.stream<Text, Text>("in").process<Text, Text>(script, stores...).to("out");
  return topology;
}

inline Topology around(const Script& script) { return around(Topology{"test"}, script); }

/// The new records of `out`, as `key=value@timestamp`.
inline Lines output(TestDriver& driver) {
  Lines lines;
  for (const TextRecord& record : driver.read<Text, Text>("out")) {
    lines.push_back(record.key.value_or("null") + "=" + record.value.value_or("null") + "@" +
                    std::to_string(record.timestamp));
  }
  return lines;
}
