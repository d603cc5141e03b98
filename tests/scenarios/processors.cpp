#include "builder.hpp"

// The processors of tests/oracle/Processors.java.
namespace scenarios {
namespace {

using Rows = millrace::KeyValueHandle<std::string, std::string>;
using TextRecord = millrace::Record<std::string, std::string>;
using Context = millrace::ProcessorContext<std::string, std::string>;

Rows rows_of(Builder& b, const Node& n) { return b.topology.key_value_store<std::string, std::string>(n.id); }

std::any tally(Builder& b, const Node& n) {
  const Rows rows = rows_of(b, n);
  const auto processor = [rows, sum = Combiner{"sum"}](const auto& record, auto& context) {
    if (!record.key) return;
    auto& store = context.store(rows);
    const Text count = sum(store.get(*record.key), "1");
    store.put(*record.key, record.value ? count : std::nullopt);
    context.forward(printed(record.value) + "#" + *count);
  };
  return TextStream{b.stream(n).process_values<std::string>(processor, rows)};
}

std::any dedup(Builder& b, const Node& n) {
  const Rows rows = rows_of(b, n);
  const auto processor = [rows](TextRecord record, Context& context) {
    if (!record.key || context.store(rows).get(*record.key) == record.value) return;
    context.store(rows).put(*record.key, record.value);
    context.forward(std::move(record));
  };
  return TextStream{b.stream(n).process<std::string, std::string>(processor, rows)};
}

struct Snapshot {
  Rows rows;
  std::chrono::milliseconds interval;
  millrace::TimeKind kind;

  void init(Context& context) const {
    context.schedule(interval, kind, [this, &context](millrace::Timestamp /*now*/) {
      context.store(rows).all(
          [&](const std::string& key, const std::string& value) { context.forward(key, value); });
    });
  }

  void process(const TextRecord& record, Context& context) const {
    if (record.key) context.store(rows).put(*record.key, record.value);
  }
};

std::any snapshot(Builder& b, const Node& n) {
  const Snapshot processor{rows_of(b, n), std::chrono::milliseconds{n.interval},
                           n.type == "wall" ? millrace::TimeKind::wall : millrace::TimeKind::stream};
  return TextStream{b.stream(n).process<std::string, std::string>(processor, processor.rows)};
}

const Area processors{{"tally", tally}, {"dedup", dedup}, {"snapshot", snapshot}};

}  // namespace
}  // namespace scenarios
