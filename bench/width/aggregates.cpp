// Aggregates without windows, and the other steps of tables.
#include <deque>

#include "job.hpp"

namespace width {
namespace {

using millrace::Topology;
using Model = decltype(Job::model);

constexpr std::chrono::milliseconds span = 5s;

/// Rows move between groups as their values change.
constexpr auto group_of = [](const Key& key, Number value) { return key + (value % 2 == 0 ? "e" : "o"); };

Key own_key(const Key& key, Number /*value*/) { return key; }

Model stats_model(Number (*show)(const Stats&), Key (*group)(const Key&, Number) = own_key) {
  return [=](const Events& events, Outcome& out) {
    ByKey<Stats> rows;
    for (const Event& event : events) rows[group(event.key, event.value)].add(event.value);
    for (const auto& [key, stats] : rows) out.set(key, show(stats));
  };
}

Number count_of(const Stats& stats) { return stats.count; }

void add_aggregates(Cases& cases) {
  const auto add = [&](const std::string& name, Table (*build)(const Stream&), const Model& model) {
    add_job(cases, "aggregate: " + name,
            {Output::table, [build](Topology& topology) { build(stream_of(topology)).to("out"); }, model});
  };
  add("count", [](const Stream& in) { return in.group_by_key().count(); }, stats_model(count_of));
  add(
      "count in memory",
      [](const Stream& in) { return in.group_by_key().count("counts", {.in_memory = true}); },
      stats_model(count_of));
  add(
      "count by a new key", [](const Stream& in) { return in.group_by(group_of).count(); },
      stats_model(count_of, group_of));
  add(
      "reduce", [](const Stream& in) { return in.group_by_key().reduce(std::plus<>{}); },
      stats_model([](const Stats& stats) { return stats.sum; }));
  add(
      "own struct",
      [](const Stream& in) {
        return in.group_by_key().aggregate(Stats{}, add_to_stats).map_values(digest_of_stats);
      },
      stats_model(digest_of_stats));
  add(
      "own struct by a new key",
      [](const Stream& in) {
        return in.group_by(group_of).aggregate(Stats{}, add_to_stats).map_values(digest_of_stats);
      },
      stats_model(digest_of_stats, group_of));
  add(
      "count with a time to live",
      [](const Stream& in) { return in.group_by_key().expire_after(span).count(); },
      [](const Events& events, Outcome& out) {
        for (const auto& [key, own] : by_key(events)) {
          Number count = 0;
          Timestamp later = events.back().time;
          for (auto event = own.rbegin(); event != own.rend() && later - event->time < span.count();
               ++event) {
            later = event->time;
            out.set(key, ++count);
          }
        }
      });

  const auto cogroup = [](Topology& topology) {
    const auto left = stream_of(topology).group_by_key().cogroup(add_to_stats);
    const auto both = left.cogroup(stream_of(topology, "right").group_by_key(), add_to_stats);
    both.aggregate(Stats{}).map_values(digest_of_stats).to("out");
  };
  add_job(cases, "aggregate: cogroup", {Output::table, cogroup, stats_model(digest_of_stats), Inputs::two});
}

void last_values(const Events& events, Outcome& out) {
  for (const Event& event : events) out.set(event.key, event.value);
}

void suppressed(const Events& events, Outcome& out) {
  ByKey<Number> latest;
  std::deque<const Event*> waiting;
  for (const Event& event : events) {
    if (latest.insert_or_assign(event.key, event.value).second) waiting.push_back(&event);
    for (; !waiting.empty() && waiting.front()->time + span.count() <= event.time; waiting.pop_front()) {
      out.emit(waiting.front()->key, latest.at(waiting.front()->key));
      latest.erase(waiting.front()->key);
    }
  }
}

void regrouped(const Events& events, Outcome& out) {
  for (const Event& event : events) out.set(group_of(event.key, event.value), 0);
  for (const auto& [key, own] : by_key(events)) out.set(group_of(key, own.back().value), 1);
}

void add_tables(Cases& cases) {
  const auto add = [&](const std::string& name, Table (*build)(const Table&), const Model& model,
                       Output output = Output::table) {
    add_job(cases, "table: " + name,
            {output, [build](Topology& topology) { build(table_of(topology)).to("out"); }, model});
  };
  add("materialize", [](const Table& in) { return in.materialize("rows"); }, last_values);
  add("versioned", [](const Table& in) { return in.versioned(span); }, last_values);
  add(
      "filter", [](const Table& in) { return in.filter([](Number value) { return value < 500; }); },
      [](const Events& events, Outcome& out) {
        for (const Event& event : events)
          out.set(event.key, event.value < 500 ? std::optional{event.value} : std::nullopt);
      });
  add("group_by and count", [](const Table& in) { return in.group_by(group_of).count(); }, regrouped);
  add(
      "suppress for a time", [](const Table& in) { return in.suppress(millrace::UntilTimeLimit{span}); },
      suppressed, Output::stream);
}

}  // namespace

void add_aggregate_cases(Cases& cases) {
  add_aggregates(cases);
  add_tables(cases);
}

}  // namespace width
