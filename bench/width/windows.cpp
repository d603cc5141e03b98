// Aggregates in windows.
#include <map>

#include "job.hpp"

namespace width {
namespace {

using millrace::Emit;
using millrace::Topology;

/// One key's aggregates, by start and end.
using Windows = std::map<std::pair<Timestamp, Timestamp>, Stats>;

struct Kind {
  Windows (*windows_of)(const Events&);
  /// How long after its end a window is closed.
  Timestamp closes_after = 0;
  bool has_end_in_key = false;
};

constexpr millrace::TumblingWindows tumbling{.size = 10s, .grace = 0s};
constexpr millrace::HoppingWindows hopping{.size = 10s, .advance = 2s, .grace = 0s};
constexpr millrace::SlidingWindows sliding{.size = 500ms, .grace = 0s};
constexpr millrace::SessionWindows sessions{.gap = 500ms, .grace = 0s};

template <Timestamp Advance>
Windows fixed_windows(const Events& events) {
  constexpr Timestamp size = tumbling.size.count();
  Windows windows;
  for (const Event& event : events) {
    for (Timestamp start = event.time / Advance * Advance; start + size > event.time; start -= Advance)
      windows[{start, start + size}].add(event.value);
  }
  return windows;
}

Windows sliding_windows(const Events& events) {
  constexpr Timestamp size = sliding.size.count();
  Windows windows;
  for (const Event& edge : events) {
    for (const Timestamp start : {edge.time - size, edge.time + 1}) {
      Stats stats;
      auto event = std::ranges::lower_bound(events, start, {}, &Event::time);
      for (; event != events.end() && event->time <= start + size; ++event) stats.add(event->value);
      if (stats.count > 0) windows[{start, start + size}] = stats;
    }
  }
  return windows;
}

Windows session_windows(const Events& events) {
  Windows windows;
  for (auto event = events.begin(); event != events.end();) {
    const Timestamp start = event->time;
    Timestamp end = start;
    Stats stats;
    for (; event != events.end() && event->time - end <= sessions.gap.count(); ++event) {
      end = event->time;
      stats.add(event->value);
    }
    windows[{start, end}] = stats;
  }
  return windows;
}

constexpr Kind tumbles{fixed_windows<tumbling.size.count()>};
constexpr Kind hops{fixed_windows<hopping.advance.count()>};
constexpr Kind slides{sliding_windows, 1};
constexpr Kind gathers{session_windows, sessions.gap.count() + 1, true};

auto model_of(Kind kind, Number (*show)(const Stats&), Output output) {
  return [=](const Events& events, Outcome& out) {
    for (const auto& [key, own] : by_key(events)) {
      for (const auto& [window, stats] : kind.windows_of(own)) {
        Key bytes = key;
        if (kind.has_end_in_key) millrace::append_big_endian(bytes, window.second);
        millrace::append_big_endian(bytes, window.first);
        if (output == Output::table) {
          out.set(bytes, show(stats));
        } else if (window.second + kind.closes_after <= events.back().time) {
          out.emit(bytes, show(stats));
        }
      }
    }
  };
}

using Result = millrace::Table<millrace::Windowed<Key>, Number>;
using Grouped = millrace::GroupedStream<Key, Number>;

template <class Timing>
Result stats_in(const Grouped& in, Timing timing, Emit emit = Emit::on_update) {
  timing.emit = emit;
  if constexpr (std::same_as<Timing, millrace::SessionWindows>) {
    const auto merge = [](Stats& so_far, const Stats& other) { so_far.merge(other); };
    return in.windowed_by(timing).aggregate(Stats{}, add_to_stats, merge).map_values(digest_of_stats);
  } else {
    return in.windowed_by(timing).aggregate(Stats{}, add_to_stats).map_values(digest_of_stats);
  }
}

}  // namespace

void add_window_cases(Cases& cases) {
  const auto add = [&](const std::string& name, Result (*build)(const Grouped&), Kind kind,
                       Output output = Output::table, Number(*show)(const Stats&) = digest_of_stats) {
    add_job(cases, "windows: " + name,
            {output, [build](Topology& topology) { build(stream_of(topology).group_by_key()).to("out"); },
             model_of(kind, show, output)});
  };
  add(
      "tumbling count", [](const Grouped& in) -> Result { return in.windowed_by(tumbling).count(); }, tumbles,
      Output::table, [](const Stats& stats) { return stats.count; });
  add("tumbling, own struct", [](const Grouped& in) { return stats_in(in, tumbling); }, tumbles);
  add("hopping 5 deep, own struct", [](const Grouped& in) { return stats_in(in, hopping); }, hops);
  add("sliding, own struct", [](const Grouped& in) { return stats_in(in, sliding); }, slides);
  add("sessions, own struct", [](const Grouped& in) { return stats_in(in, sessions); }, gathers);
  add(
      "tumbling, suppressed",
      [](const Grouped& in) { return stats_in(in, tumbling).suppress(millrace::UntilWindowCloses{}); },
      tumbles, Output::stream);
  add(
      "tumbling, on close", [](const Grouped& in) { return stats_in(in, tumbling, Emit::on_close); }, tumbles,
      Output::stream);
  add(
      "hopping 5 deep, on close", [](const Grouped& in) { return stats_in(in, hopping, Emit::on_close); },
      hops, Output::stream);
  add(
      "sliding, on close", [](const Grouped& in) { return stats_in(in, sliding, Emit::on_close); }, slides,
      Output::stream);
  add(
      "sessions, on close", [](const Grouped& in) { return stats_in(in, sessions, Emit::on_close); }, gathers,
      Output::stream);
}

}  // namespace width
