#include <chrono>

#include "builder.hpp"

namespace scenarios {
namespace {

using Millis = std::chrono::milliseconds;
using WindowKey = millrace::Windowed<std::string>;
using WindowTable = millrace::Table<WindowKey, std::string>;

/// Calls `aggregate` with the node's windows. Tumbling windows have an operator of their own.
template <class Aggregate>
std::any with_windows(const Node& n, Aggregate aggregate) {
  const Millis size{n.window->size};
  const Millis grace{n.window->grace};
  const auto emit = n.on_close ? millrace::Emit::on_close : millrace::Emit::on_update;
  if (n.window->type == "session") {
    // The oracle keeps these for a day, and a session that is still kept can be merged.
    const Millis retention = std::chrono::days{n.on_close ? 1 : 0};
    return WindowTable{aggregate(millrace::SessionWindows{size, grace, emit, {}, retention})};
  }
  if (n.window->type == "sliding") return WindowTable{aggregate(millrace::SlidingWindows{size, grace, emit})};
  if (n.window->type == "tumbling")
    return WindowTable{aggregate(millrace::TumblingWindows{size, grace, emit})};
  return WindowTable{aggregate(millrace::HoppingWindows{size, Millis{n.window->advance}, grace, emit})};
}

std::any add_windowed_count(Builder& b, const Node& n) {
  return with_windows(n, [&](auto windows) {
    return b.grouped(n).windowed_by(windows).count(n.id).map_values(CountAsText{});
  });
}

std::any add_windowed_reduce(Builder& b, const Node& n) {
  return with_windows(
      n, [&](auto windows) { return b.grouped(n).windowed_by(windows).reduce(Combiner{n.fn}, n.id); });
}

std::any add_windowed_aggregate(Builder& b, const Node& n) {
  return with_windows(n, [&]<class Windows>(Windows windows) {
    const auto windowed = b.grouped(n).windowed_by(windows);
    if constexpr (std::same_as<Windows, millrace::SessionWindows>) {
      return windowed.aggregate(n.init, Aggregator{n.fn}, Combiner{n.merger}, n.id);
    } else {
      return windowed.aggregate(n.init, Aggregator{n.fn}, n.id);
    }
  });
}

template <class Cogroup>
std::any aggregate_all(const Cogroup& all, const Node& n) {
  if (!n.window) return all.aggregate(n.init, n.id);
  return with_windows(n, [&]<class Windows>(Windows windows) {
    if constexpr (std::same_as<Windows, millrace::SessionWindows>) {
      return all.windowed_by(windows).aggregate(n.init, Combiner{n.merger}, n.id);
    } else {
      return all.windowed_by(windows).aggregate(n.init, n.id);
    }
  });
}

std::any cogroup(Builder& b, const Node& n) {
  const auto two = b.stream(n, 0)
                       .group_by_key()
                       .cogroup(Aggregator{n.fns.at(0)})
                       .cogroup(b.stream(n, 1).group_by_key(), Aggregator{n.fns.at(1)});
  if (n.in.size() == 2) return aggregate_all(two, n);
  if (n.in.size() > 3) throw std::runtime_error("the cogroup " + n.id + " has more than three inputs");
  return aggregate_all(two.cogroup(b.stream(n, 2).group_by_key(), Aggregator{n.fns.at(2)}), n);
}

std::any until_time_limit(Builder& b, const Node& n) {
  const millrace::UntilTimeLimit until{.limit = Millis{n.interval}};
  if (const auto* windowed = b.input_if<WindowTable>(n)) return windowed->suppress(until, n.id);
  return b.table(n).suppress(until, n.id);
}

std::any until_window_closes(Builder& b, const Node& n) {
  return b.input<WindowTable>(n).suppress(millrace::UntilWindowCloses{}, n.id);
}

std::any windows_to_stream(Builder& b, const Node& n) {
  return b.input<WindowTable>(n).to_stream().select_key([](const WindowKey& window, const Text& /*value*/) {
    return window.key + "@" + std::to_string(window.start) + "-" + std::to_string(window.end);
  });
}

bool has_window(const Builder& /*b*/, const Node& n) { return n.window.has_value(); }

const Area windows{
    {"count", add_windowed_count, has_window},
    {"reduce", add_windowed_reduce, has_window},
    {"aggregate", add_windowed_aggregate, has_window},
    {"cogroup", cogroup},
    {"untilTimeLimit", until_time_limit},
    {"untilWindowCloses", until_window_closes},
    {"windowsToStream", windows_to_stream},
};

}  // namespace
}  // namespace scenarios
