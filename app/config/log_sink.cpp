#include "millrace/app/config/log_sink.hpp"

#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <array>
#include <cstdio>

#include "millrace/app/safe_text.hpp"

namespace millrace::detail {
namespace {

/// NAME, if the line begins with "task NAME".
std::string_view task_in(std::string_view line) {
  constexpr std::string_view lead = "task ";
  if (!line.starts_with(lead)) return {};
  line.remove_prefix(lead.size());
  return line.substr(0, line.find_first_of(":, "));
}

std::string formatted(LogFormat format, Severity severity, std::string_view line) {
  constexpr std::array names{"debug", "info", "warning", "error"};
  const char* level = names.at(static_cast<std::size_t>(severity));
  if (format == LogFormat::text) {
    const std::string time = absl::FormatTime("%Y-%m-%d %H:%M:%E3S", absl::Now(), absl::LocalTimeZone());
    return fmt::format("{} {}: {}\n", time, level, line);
  }
  const std::string_view task = task_in(line);
  return fmt::format("{{\"time\":\"{}\",\"level\":\"{}\",{}\"message\":{}}}\n",
                     absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()), level,
                     task.empty() ? "" : "\"task\":" + json_quoted(task) + ",", json_quoted(line));
}

}  // namespace

Diagnostics log_sink(const Settings& settings) {
  const Diagnostics standard_error = [format = settings.log_format](Severity severity,
                                                                    std::string_view line) {
    std::fputs(formatted(format, severity, line).c_str(), stderr);
  };
  return [sink = settings.diagnostics ? settings.diagnostics : standard_error, least = settings.log_level](
             Severity severity, std::string_view line) {
    if (severity >= least) sink(severity, inert(line));
  };
}

}  // namespace millrace::detail
