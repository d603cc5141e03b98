#include "millrace/app/repair/dry_run.hpp"

#include <fmt/format.h>

#include <set>

#include "millrace/app/config/connection.hpp"
#include "millrace/app/repair/alone.hpp"
#include "millrace/runtime/log/embedded_log.hpp"

namespace millrace::detail {

std::unique_ptr<Log> open_log_for_dry_run(const Settings& settings) {
  if (!is_embedded(settings)) return open_log(settings);
  return open_embedded_log_read_only(std::filesystem::path{settings.data_dir} / "log.sqlite");
}

void warn_of_registered_nodes(Log& log, const Settings& settings) {
  const ControlState state = stored_state(log, settings.application_id);
  std::set<std::string> names;
  for (const auto& [id, member] : state.members) names.insert(member.node().name());
  if (names.empty()) return;
  settings.diagnostics(Severity::warning,
                       fmt::format("the application '{}' has registered nodes: {}. A dry run does not check "
                                   "whether they are alive; the real run is refused if one is",
                                   settings.application_id, fmt::join(names, ", ")));
}

}  // namespace millrace::detail
