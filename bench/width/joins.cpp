// Joins. Each has half of its records on either side.
#include "job.hpp"

namespace width {
namespace {

using millrace::Topology;
using Maybe = std::optional<Number>;

constexpr auto paired = [](const Maybe& left, const Maybe& right) {
  return (left.value_or(1000) * 1001) + right.value_or(1000);
};

constexpr std::chrono::milliseconds reach = 100ms;
constexpr millrace::JoinWindows windows{.before = reach, .after = reach, .grace = 0s};

Maybe find(const ByKey<Number>& rows, const Key& key) {
  const auto row = rows.find(key);
  return row == rows.end() ? Maybe{} : row->second;
}

ByKey<Number> last_rows(const Events& events, bool right) {
  ByKey<Number> rows;
  for (const Event& event : events) {
    if (event.is_right == right) rows[event.key] = event.value;
  }
  return rows;
}

// False if the event has no partner. A pair is emitted for its left event.
bool emit_pairs(const auto& key, const Event& event, const auto& same_key, Outcome& out) {
  bool has_partner = false;
  auto other = std::ranges::lower_bound(same_key, event.time - reach.count(), {}, &Event::time);
  for (; other != same_key.end() && other->time <= event.time + reach.count(); ++other) {
    if (other->is_right == event.is_right) continue;
    has_partner = true;
    if (other->is_right) out.emit(key, paired(event.value, other->value));
  }
  return has_partner;
}

auto stream_model(bool outer) {
  return [outer](const Events& events, Outcome& out) {
    for (const auto& [key, own] : by_key(events)) {
      for (const Event& event : own) {
        const bool is_alone = !emit_pairs(key, event, own, out);
        if (outer && is_alone && event.time + reach.count() < events.back().time)
          out.emit(key, event.is_right ? paired({}, event.value) : paired(event.value, {}));
      }
    }
  };
}

auto lookup_model(std::chrono::milliseconds grace) {
  return [grace](const Events& events, Outcome& out) {
    const Timestamp last_left =
        std::ranges::find(events.rbegin(), events.rend(), false, &Event::is_right)->time;
    ByKey<Number> rows;
    for (const Event& event : events) {
      if (event.is_right) {
        rows[event.key] = event.value;
      } else if (event.time + grace.count() <= last_left) {
        out.emit(event.key, paired(event.value, find(rows, event.key)));
      }
    }
  };
}

/// Left rows name 1,000 of the right ones, so an update of one of those changes many results.
constexpr auto foreign_key = [](Number value) { return key_of(value); };

auto table_model(Key (*right_key)(const Key&, Number)) {
  return [right_key](const Events& events, Outcome& out) {
    const ByKey<Number> right = last_rows(events, true);
    for (const auto& [key, value] : last_rows(events, false))
      out.set(key, paired(value, find(right, right_key(key, value))));
  };
}

void global_model(const Events& events, Outcome& out) {
  const ByKey<Number> rows = last_rows(events, true);
  for (const Event& event : events) {
    if (!event.is_right) out.emit(event.key, paired(event.value, find(rows, event.key)));
  }
}

void join_versions(Topology& topology, std::chrono::milliseconds grace) {
  const Table versions = table_of(topology, "right").versioned(10s);
  stream_of(topology).left_join(versions, paired, "joined", {.grace = grace}).to("out");
}

}  // namespace

void add_join_cases(Cases& cases) {
  const auto add = [&](const std::string& name, void (*build)(Topology&), const decltype(Job::model)& model,
                       Output output = Output::stream, Inputs inputs = Inputs::two) {
    add_job(cases, "join: " + name, {output, build, model, inputs});
  };
  add(
      "streams",
      [](Topology& topology) {
        stream_of(topology).join(stream_of(topology, "right"), paired, windows).to("out");
      },
      stream_model(false));
  add(
      "streams, outer",
      [](Topology& topology) {
        stream_of(topology).outer_join(stream_of(topology, "right"), paired, windows).to("out");
      },
      stream_model(true));
  add(
      "stream and table",
      [](Topology& topology) {
        stream_of(topology).left_join(table_of(topology, "right"), paired).to("out");
      },
      lookup_model(0s));
  add(
      "stream and versioned table", [](Topology& topology) { join_versions(topology, 0s); },
      lookup_model(0s));
  add(
      "stream and versioned table, with grace", [](Topology& topology) { join_versions(topology, 5s); },
      lookup_model(5s));
  add(
      "stream and global table",
      [](Topology& topology) {
        const auto own_key = [](const Key& key, Number /*value*/) { return key; };
        stream_of(topology).left_join(topology.global_table<Key, Number>("right"), own_key, paired).to("out");
      },
      global_model, Output::stream, Inputs::right_first);
  add(
      "tables",
      [](Topology& topology) { table_of(topology).left_join(table_of(topology, "right"), paired).to("out"); },
      table_model([](const Key& key, Number /*value*/) { return key; }), Output::table);
  add(
      "foreign key",
      [](Topology& topology) {
        table_of(topology).foreign_key_left_join(table_of(topology, "right"), foreign_key, paired).to("out");
      },
      table_model([](const Key& /*key*/, Number value) { return foreign_key(value); }), Output::table);
}

}  // namespace width
