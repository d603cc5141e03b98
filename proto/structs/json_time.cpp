#include "millrace/proto/structs/json_time.hpp"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <chrono>

// Abseil takes several times as long for one time as the rest of a small record needs, so it gets only the
// unusual ones.
namespace millrace::detail {
namespace {

constexpr std::int64_t nanoseconds = 1'000'000'000;
constexpr std::int64_t year_10000 = 253'402'300'800;
constexpr std::string_view pattern = "0000-00-00T00:00:00.000000000";
constexpr std::size_t fraction_at = 20;

/// Reads a time that ends in Z, and has no leap second.
std::optional<std::int64_t> parse_usual(std::string_view text, std::int64_t per_second) {
  if (!text.ends_with('Z')) return std::nullopt;
  text.remove_suffix(1);
  if (text.size() < fraction_at - 1 || text.size() == fraction_at || text.size() > pattern.size())
    return std::nullopt;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (pattern[at] == '0' ? text[at] < '0' || text[at] > '9' : text[at] != pattern[at]) return std::nullopt;
  }
  const auto number = [&](std::size_t from, std::size_t digits) {
    unsigned value = 0;
    for (std::size_t at = from; at < from + digits; ++at)
      value = (10 * value) + (at < text.size() ? static_cast<unsigned>(text[at] - '0') : 0);
    return value;
  };
  const auto date = std::chrono::year{static_cast<int>(number(0, 4))} / std::chrono::month{number(5, 2)} /
                    std::chrono::day{number(8, 2)};
  const std::chrono::hours hour{number(11, 2)};
  const std::chrono::minutes minute{number(14, 2)};
  const std::chrono::seconds second{number(17, 2)};
  if (!date.ok() || hour.count() > 23 || minute.count() > 59 || second.count() > 59) return std::nullopt;
  const std::int64_t seconds =
      (std::chrono::sys_days{date} + hour + minute + second).time_since_epoch().count();
  std::int64_t ticks = 0;
  if (__builtin_mul_overflow(seconds, per_second, &ticks) ||
      __builtin_add_overflow(ticks, number(fraction_at, 9) * per_second / nanoseconds, &ticks)) {
    return std::nullopt;
  }
  return ticks;
}

}  // namespace

void append_time(std::string& out, std::int64_t ticks, std::int64_t per_second) {
  const std::size_t decimals = per_second == 1 ? 0 : per_second <= 1000 ? 3 : per_second <= 1'000'000 ? 6 : 9;
  if (ticks < 0 || ticks / per_second >= year_10000) {
    out += absl::FormatTime(fmt::format("%E4Y-%m-%dT%H:%M:%E{}SZ", decimals),
                            absl::UnixEpoch() + (absl::Seconds(1) / per_second * ticks), absl::UTCTimeZone());
    return;
  }
  const std::chrono::sys_seconds time{std::chrono::seconds{ticks / per_second}};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date{day};
  const std::chrono::hh_mm_ss clock{time - day};
  std::array<char, pattern.size()> text{};
  pattern.copy(text.data(), text.size());
  const auto put_before = [&](std::size_t end, std::int64_t number) {
    for (; number > 0; number /= 10) text[--end] = static_cast<char>('0' + (number % 10));
  };
  put_before(4, static_cast<int>(date.year()));
  put_before(7, static_cast<unsigned>(date.month()));
  put_before(10, static_cast<unsigned>(date.day()));
  put_before(13, clock.hours().count());
  put_before(16, clock.minutes().count());
  put_before(19, clock.seconds().count());
  put_before(text.size(), ticks % per_second * nanoseconds / per_second);
  out.append(text.data(), decimals == 0 ? fraction_at - 1 : fraction_at + decimals).push_back('Z');
}

std::int64_t parse_time(std::string_view text, std::int64_t per_second, const FieldPath& path) {
  if (const auto ticks = parse_usual(text, per_second)) return *ticks;
  absl::Time time;
  // Python's str(datetime) has a space for the T.
  const char* const form =
      text.size() > 10 && text[10] == ' ' ? "%Y-%m-%d %H:%M:%E*S%Ez" : absl::RFC3339_full;
  // Abseil would stop reading at a zero byte.
  if (text.contains('\0') || !absl::ParseTime(form, {text.data(), text.size()}, &time, nullptr))
    path.fail(
        fmt::format("is a string{} that is not a time like 2024-05-17T09:30:00Z", quote_error_value(text)));
  const absl::Duration tick = absl::Seconds(1) / per_second;
  const absl::Duration since = absl::Floor(time - absl::UnixEpoch(), tick);
  const std::int64_t ticks = since / tick;
  if (tick * ticks != since) path.fail("is a time that is out of range");
  return ticks;
}

}  // namespace millrace::detail
