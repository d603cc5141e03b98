// Processors, with their stores and timers.
#include <map>

#include "job.hpp"

namespace width {
namespace {

using millrace::TimeKind;
using millrace::Topology;
using Context = millrace::ValueContext<Key, Number>;
using Input = millrace::FixedKeyRecord<Key, Number>;

constexpr std::chrono::milliseconds span = 5s;
constexpr std::size_t scanned_rows = 10;

/// Forwards what the function returns. All cases share the type, so that it is compiled once.
struct Step {
  std::function<Number(Context&, const Key&, Number value, Timestamp)> function;

  void process(const Input& record, Context& context) const {
    context.forward(function(context, *record.key, *record.value, record.timestamp));
  }
};

/// `use(store, key, value, time)` works on the store that `declare` makes. `model(state, event)` returns the
/// same from a plain State.
template <class State, class Declare, class Use, class Model>
void add_calls(Cases& cases, const std::string& name, Declare declare, Use use, Model model) {
  const auto build = [=](Topology& topology) {
    const auto handle = declare(topology);
    const Step step{[=](Context& context, const Key& key, Number value, Timestamp time) -> Number {
      return use(context.store(handle), key, value, time);
    }};
    stream_of(topology).process_values<Number>(step, handle).to("out");
  };
  const auto run_model = [=](const Events& events, Outcome& out) {
    State state;
    for (const Event& event : events) out.emit(event.key, model(state, event));
  };
  add_job(cases, "store: " + name, {Output::stream, build, run_model});
}

using Rows = millrace::KeyValueStore<Key, Number>;
using SortedRows = std::map<Key, Number>;

Number swap_in(Rows& rows, const Key& key, Number value, Timestamp /*time*/) {
  const Number before = rows.get(key).value_or(0);
  rows.put(key, value);
  return before;
}

Number sum_from(const SortedRows& rows, const Key& first, std::string_view prefix) {
  Number sum = 0;
  auto row = rows.lower_bound(first);
  for (std::size_t left = scanned_rows; left > 0 && row != rows.end() && row->first.starts_with(prefix);
       --left)
    sum += (row++)->second;
  return sum;
}

Key prefix_of(const Key& key) { return key.substr(0, key.size() - 1); }

void add_key_value_calls(Cases& cases) {
  const auto plain = [](Topology& topology) { return topology.key_value_store<Key, Number>("rows"); };
  add_calls<ByKey<Number>>(cases, "get and put", plain, swap_in, [](auto& rows, const Event& event) {
    return std::exchange(rows[event.key], event.value);
  });
  add_calls<ByKey<Number>>(
      cases, "edit", plain,
      [](Rows& rows, const Key& key, Number value, Timestamp) { return rows.edit(key) += value; },
      [](auto& rows, const Event& event) { return rows[event.key] += event.value; });
  add_calls<ByKey<bool>>(
      cases, "erase or put", plain,
      [](Rows& rows, const Key& key, Number value, Timestamp) {
        if (rows.erase(key)) return 0;
        rows.put(key, value);
        return 1;
      },
      [](auto& present, const Event& event) { return present[event.key] ^= true; });
  add_calls<ByKey<Event>>(
      cases, "get and put, with a time to live",
      [](Topology& topology) {
        return topology.key_value_store<Key, Number>("rows", {.time_to_live = span});
      },
      swap_in,
      [](auto& rows, const Event& event) {
        const Event before = std::exchange(rows[event.key], event);
        return event.time - before.time < span.count() ? before.value : 0;
      });
  add_calls<SortedRows>(
      cases, "put, and a range of 10", plain,
      [](Rows& rows, const Key& key, Number value, Timestamp) {
        rows.put(key, value);
        Number sum = 0;
        rows.range(key, "z", [&](const Key&, Number found) { sum += found; }, {.limit = scanned_rows});
        return sum;
      },
      [](SortedRows& rows, const Event& event) {
        rows[event.key] = event.value;
        return sum_from(rows, event.key, {});
      });
  add_calls<SortedRows>(
      cases, "put, and a prefix of 10", plain,
      [](Rows& rows, const Key& key, Number value, Timestamp) {
        rows.put(key, value);
        Number sum = 0;
        rows.prefix(prefix_of(key), [&](const Key&, Number found) { sum += found; });
        return sum;
      },
      [](SortedRows& rows, const Event& event) {
        rows[event.key] = event.value;
        return sum_from(rows, prefix_of(event.key), prefix_of(event.key));
      });
}

constexpr Timestamp recent = 500;

Number sum_of_recent(ByKey<Events>& history, const Event& event) {
  Events& own = history[event.key];
  own.push_back(event);
  Number sum = 0;
  for (auto row = own.rbegin(); row != own.rend() && row->time >= event.time - recent; ++row)
    sum += row->value;
  return sum;
}

void add_timeline_calls(Cases& cases) {
  const auto windows = [](Topology& topology) {
    return topology.window_store<Key, Number>("rows", 1s, span);
  };
  add_calls<std::map<std::pair<Timestamp, Key>, Number>>(
      cases, "window get and put", windows,
      [](auto& rows, const Key& key, Number value, Timestamp time) {
        const Number sum = rows.get(key, time / 1000 * 1000).value_or(0) + value;
        rows.put(key, time / 1000 * 1000, sum);
        return sum;
      },
      [](auto& rows, const Event& event) { return rows[{event.time / 1000, event.key}] += event.value; });
  add_calls<ByKey<Events>>(
      cases, "window put and fetch", windows,
      [](auto& rows, const Key& key, Number value, Timestamp time) {
        rows.put(key, time, value);
        Number sum = 0;
        rows.fetch(key, time - recent, time, [&](const Key&, Timestamp, Number found) { sum += found; });
        return sum;
      },
      sum_of_recent);
  add_calls<ByKey<Number>>(
      cases, "window put, and fetch of the latest",
      [](Topology& topology) { return topology.window_store<Key, Number>("rows", 1s, 24h); },
      [](auto& rows, const Key& key, Number value, Timestamp time) {
        Number latest = 0;
        rows.fetch(key, 0, time, [&](const Key&, Timestamp, Number found) { latest = found; },
                   {.reverse = true, .limit = 1});
        rows.put(key, time, value);
        return latest;
      },
      [](auto& rows, const Event& event) { return std::exchange(rows[event.key], event.value); });
  add_calls<ByKey<Events>>(
      cases, "session put and fetch",
      [](Topology& topology) { return topology.session_store<Key, Number>("rows", span); },
      [](auto& rows, const Key& key, Number value, Timestamp time) {
        rows.put(key, time, time, value);
        Number sum = 0;
        rows.fetch(key, time - recent, time,
                   [&](const Key&, Timestamp, Timestamp, Number found) { sum += found; });
        return sum;
      },
      sum_of_recent);
  add_calls<ByKey<Events>>(
      cases, "versioned put and get",
      [](Topology& topology) { return topology.versioned_store<Key, Number>("rows", span); },
      [](auto& rows, const Key& key, Number value, Timestamp time) {
        rows.put(key, value, time);
        const auto version = rows.get(key, time - recent);
        return version ? version->value : 0;
      },
      [](auto& history, const Event& event) {
        Events& own = history[event.key];
        own.push_back(event);
        const auto after = std::ranges::upper_bound(own, event.time - recent, {}, &Event::time);
        return after == own.begin() ? 0 : std::prev(after)->value;
      });
}

struct Alarm {
  static void process(const Input& /*record*/, Context& context) {
    context.set_timer(TimeKind::stream, std::chrono::milliseconds{recent});
  }
  static void on_timer(const millrace::KeyTimer<Key>& timer, Context& context) { context.forward(timer.due); }
};

void alarms(const Events& events, Outcome& out) {
  for (const auto& [key, own] : by_key(events)) {
    for (std::size_t i = 0; i < own.size(); ++i) {
      const Timestamp reset_at = i + 1 < own.size() ? own[i + 1].time : events.back().time + 1;
      if (own[i].time + recent < reset_at) out.emit(key, own[i].time + recent);
    }
  }
}

}  // namespace

void add_store_cases(Cases& cases) {
  add_key_value_calls(cases);
  add_timeline_calls(cases);
  add_job(
      cases, "store: set a timer",
      {Output::stream,
       [](Topology& topology) { stream_of(topology).process_values<Number>(Alarm{}).to("out"); }, alarms});
}

}  // namespace width
