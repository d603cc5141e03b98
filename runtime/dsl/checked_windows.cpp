#include "millrace/runtime/dsl/checked_windows.hpp"

#include <fmt/core.h>

#include "millrace/runtime/dsl/checked_span.hpp"

namespace millrace::detail {
namespace {

/// What follows from a kind of window and its size, before the grace is added.
struct Geometry {
  std::int64_t size = 0;
  /// How far the clock may be past a row's time while the row is open, and while it is needed.
  std::int64_t open_for = 0;
  std::int64_t needed_for = 0;
  std::int64_t least_retention = 0;
  bool sessions = false;
};

template <class Windows>
CheckedWindows checked_options(const std::string& kind, const Windows& windows, const Geometry& geometry) {
  const std::string whose = "the " + kind + " windows' ";
  if (!windows.grace) {
    throw SetupError(whose + "grace must be given: how long they wait for records that are out of order");
  }
  const std::int64_t grace = checked_span(whose + "grace", *windows.grace, 0);
  const std::int64_t least_retention = shifted(geometry.least_retention, grace);
  const std::int64_t retention = windows.retention.count() == 0
                                     ? least_retention
                                     : checked_span(whose + "retention", windows.retention, least_retention);
  const WindowRules rules{.size = geometry.size,
                          .sessions = geometry.sessions,
                          .open_for = shifted(geometry.open_for, grace),
                          .kept_for = shifted(retention, geometry.needed_for - geometry.least_retention),
                          .idle_timeout = checked_span(whose + "idle_timeout", windows.idle_timeout, 0),
                          .emits_on_close = windows.emit == Emit::on_close};
  return {.name = fmt::format("{}-{}ms", kind, geometry.size),
          .rules = rules,
          .closing = {.wait = geometry.sessions ? rules.open_for : grace,
                      .window_size = geometry.sessions ? 0 : geometry.size,
                      .kept_longer = retention - least_retention,
                      .idle_timeout = rules.idle_timeout,
                      .is_final = rules.emits_on_close,
                      .is_awaited = rules.is_awaited}};
}

Geometry half_open(std::int64_t size) {
  return {.size = size, .open_for = size - 1, .needed_for = size - 1, .least_retention = size};
}

}  // namespace

CheckedWindows checked(const TumblingWindows& windows) {
  return checked_options("tumbling", windows,
                         half_open(checked_span("the tumbling windows' size", windows.size, 1)));
}

CheckedWindows checked(const HoppingWindows& windows) {
  const std::int64_t advance = checked_span("the hopping windows' advance", windows.advance, 1);
  const std::int64_t size =
      checked_span("the hopping windows' size, to cover their advance,", windows.size, advance);
  CheckedWindows result = checked_options("hopping", windows, half_open(size));
  result.name += fmt::format("-by-{}ms", advance);
  result.rules.advance = advance;
  return result;
}

CheckedWindows checked(const SlidingWindows& windows) {
  const std::int64_t size = checked_span("the sliding windows' size", windows.size, 0);
  // A closed window still tells of its newest record, until the window that starts after that has closed too.
  const std::int64_t twice = shifted(size, size);
  return checked_options(
      "sliding", windows,
      {.size = size, .open_for = size, .needed_for = shifted(twice, 1), .least_retention = twice});
}

CheckedWindows checked(const SessionWindows& windows) {
  const std::int64_t gap = checked_span("the session windows' gap", windows.gap, 0);
  return checked_options(
      "session", windows,
      {.size = gap, .open_for = gap, .needed_for = gap, .least_retention = gap, .sessions = true});
}

}  // namespace millrace::detail
