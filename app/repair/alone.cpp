#include "millrace/app/repair/alone.hpp"

#include <fmt/format.h>

#include <mutex>

#include "millrace/app/machinery.hpp"
#include "millrace/app/repair/ranges.hpp"
#include "millrace/cluster/admin.hpp"
#include "millrace/cluster/control_topic.hpp"
#include "millrace/cluster/timing.hpp"

namespace millrace::detail {
namespace {

bool has_run(Log& log, const std::string& application) {
  return log.find_topic(ControlTopic{application}.decisions.topic).has_value();
}

// The member's own id is the one that a successor fences. Opening it would undo an earlier fence, so the
// membership is checked again afterwards.
std::unique_ptr<Writer> open_member_writer(Log& log, const Settings& settings) {
  Admin admin{log, settings.application_id};
  const auto own_id = [&] {
    const ControlState& state = admin.state();
    if (state.members.size() != 1 || state.members.begin()->second.node().name() != settings.node_name)
      throw Error{"a node has started meanwhile, so nothing more was changed"};
    return state.members.begin()->first;
  };
  auto writer = log.open_writer(own_id());
  own_id();
  return writer;
}

}  // namespace

ControlState stored_state(Log& log, const std::string& application) {
  return has_run(log, application) ? Admin{log, application}.state() : ControlState{};
}

void check_stopped(Log& log, const std::string& application) {
  if (!has_run(log, application)) return;
  Admin admin{log, application};
  if (!admin.is_running(std::chrono::duration_cast<std::chrono::milliseconds>(timing::silence))) return;
  std::set<std::string> names;
  for (const auto& [id, member] : admin.state().members) names.insert(member.node().name());
  throw_still_running(names);
}

void repair_alone(Settings settings, const Repair& repair) {
  settings.node_name = "repair-" + random_name();
  // It keeps no state, and with a folder of its own it claims none.
  settings.state_dir = settings.data_dir;
  std::mutex mutex;
  std::exception_ptr failure;
  Intent intent = intent_of(settings, std::make_shared<const Plan>());
  intent.repair = [&](const wire::Manifest& stored, Log& log) {
    const std::scoped_lock lock{mutex};
    try {
      return repair(stored, log, *open_member_writer(log, settings));
    } catch (...) {
      // A member would try again for ever, but someone is waiting for this one.
      failure = std::current_exception();
      throw SetupError{"the repair has failed"};
    }
  };

  const WithoutSigpipe guard;
  Machinery machinery{settings, std::move(intent)};
  check_stopped(*machinery.log(), settings.application_id);
  machinery.join();
  const Notices notices = machinery.notices()->await([](const Notices& now) { return now.ready; });
  const std::scoped_lock lock{mutex};
  if (notices.failure) std::rethrow_exception(failure ? failure : notices.failure);
}

}  // namespace millrace::detail
