#include "millrace/runtime/dsl/join_setup.hpp"

#include <fmt/core.h>

#include "millrace/runtime/dsl/checked_span.hpp"

namespace millrace::detail {
namespace {

std::int64_t check_join_span(const std::string& step, std::string_view what, std::chrono::milliseconds span) {
  return checked_span(fmt::format("the {} of '{}'", what, step), span, 0);
}

}  // namespace

std::string name_of(JoinKind kind) {
  return kind == JoinKind::inner ? "join" : kind == JoinKind::left ? "left_join" : "outer_join";
}

JoinSpans spans_of(const std::string& step, const JoinWindows& windows) {
  if (!windows.grace) {
    throw SetupError(fmt::format(
        "the grace of '{}' must be given: how long it waits for records that are out of order", step));
  }
  return {.reach = {check_join_span(step, "'after'", windows.after),
                    check_join_span(step, "'before'", windows.before)},
          .grace = check_join_span(step, "grace", *windows.grace),
          .idle_timeout = check_join_span(step, "idle_timeout", windows.idle_timeout)};
}

AsOfSpans spans_of(const std::string& step, std::optional<std::int64_t> history_ms,
                   std::chrono::milliseconds grace, std::chrono::milliseconds idle_timeout) {
  const AsOfSpans spans{.history = history_ms.value_or(0),
                        .grace = check_join_span(step, "grace", grace),
                        .idle_timeout = check_join_span(step, "idle_timeout", idle_timeout)};
  if (spans.grace > spans.history) {
    throw SetupError(
        fmt::format("the grace period of '{}' needs a versioned table with at least {} ms of history", step,
                    spans.grace));
  }
  if (spans.idle_timeout > 0 && spans.grace == 0) {
    throw SetupError(
        fmt::format("'{}' holds no records without a grace period, so it can't use an idle timeout", step));
  }
  return spans;
}

std::string format_of(JoinKind kind, const JoinSpans& spans) {
  return fmt::format("a windowed {} from {} ms before to {} ms after", name_of(kind), spans.reach[right_side],
                     spans.reach[left_side]);
}

}  // namespace millrace::detail
