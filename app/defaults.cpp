#include "millrace/app/defaults.hpp"

#include <sched.h>

#include <algorithm>

#include "millrace/app/config/connection.hpp"
#include "millrace/app/config/log_sink.hpp"
#include "millrace/runtime/dsl/graph.hpp"

namespace millrace::detail {
namespace {

std::size_t cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void require(bool sound, const std::string& rule) {
  if (!sound) throw SetupError{rule};
}

}  // namespace

Settings completed(Settings settings, const std::string& topology_name) {
  if (settings.application_id.empty()) settings.application_id = topology_name;
  if (settings.threads == 0) settings.threads = std::max<std::size_t>(cores(), 2);
  if (settings.capacity == 0) settings.capacity = settings.threads;
  if (settings.http.listen == "off") settings.http.listen.clear();
  settings.diagnostics = log_sink(settings);

  check_connection(settings);
  check_topic_part("application", settings.application_id);
  require(settings.partitions > 0, "topics need at least 1 partition");
  require(settings.threads <= 1024, "a node may have at most 1024 threads");
  require(settings.memory >= std::size_t{16} << 20, "a node needs at least 16 MiB of memory");
  for (const auto span : {settings.future_tolerance, settings.pattern_poll, settings.retry_back_off,
                          settings.timeout, settings.drain_timeout})
    require(span.count() >= 0, "a setting's length of time is negative");
  return settings;
}

}  // namespace millrace::detail
