#include "millrace/app/pipelines/stream.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "millrace/app/command/output.hpp"
#include "millrace/app/pipelines/clock.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/app/pipelines/logs.hpp"
#include "millrace/app/pipelines/programs.hpp"
#include "millrace/cluster/admin.hpp"
#include "millrace/cluster/control_topic.hpp"
#include "millrace/cluster/data_loss_checks.hpp"
#include "millrace/proto/record_limits.hpp"
#include "millrace/runtime/task/positions.hpp"

namespace millrace::pipelines {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Report = stored::DeployerStatus::Process;

constexpr auto patience = 60s;

template <class Condition>
bool wait_for(Condition condition) {
  for (const auto deadline = Clock::now() + patience; !condition(); std::this_thread::sleep_for(10ms)) {
    if (Clock::now() > deadline) return false;
  }
  return true;
}

/// Waits until no process that is `concerned` is new or leaving. Throws SetupError if a new one fails.
void await_processes(const Folder& folder, std::uint64_t generation,
                     const std::function<bool(const Report&)>& concerned) {
  const bool has_settled = wait_for([&] {
    const auto status = folder.status();
    if (!status)
      throw Error{fmt::format("the deployer has ended; see {}", (folder.logs() / "deployer.log").string())};
    if (status->generation() != generation) return false;
    bool settled = true;
    for (const Report& process : status->processes()) {
      if (!concerned(process)) continue;
      const bool is_leaving = process.state() == Report::STOPPING;
      if (!is_leaving && !process.was_ready() && process.restarts() > 0) {
        throw SetupError{fmt::format("the step '{}' {} as it started:\n{}", process.label(),
                                     process.last_failure(),
                                     last_words(folder.log_file(process.label(), process.instance())))};
      }
      settled = settled && process.was_ready() && !is_leaving;
    }
    return settled;
  });
  // Restoring a large store takes as long as it takes.
  if (!has_settled)
    command::remark("some processes are still starting or stopping; see 'millrace stream status'");
}

bool mentions(const stored::StreamEntry& stream, const std::string& topic) {
  return stream.definition().contains(topic) ||
         std::ranges::any_of(Properties{stream.properties().begin(), stream.properties().end()},
                             [&](const auto& property) { return property.second.ends_with(topic); });
}

}  // namespace

Stream::Stream(command::Connection& connection, std::string name, Catalog catalog)
    : connection_(connection),
      name_(std::move(name)),
      catalog_(std::move(catalog)),
      entry_(catalog_.stream(name_)) {}

void Stream::create(command::Connection& connection, const std::string& name, const std::string& definition,
                    const std::optional<Properties>& properties) {
  check_name("a stream", name);
  const Definition parsed = parse_definition(definition);
  const auto check = [&](const Catalog& catalog) {
    if (catalog.streams.contains(name)) throw SetupError{fmt::format("the stream '{}' exists already", name)};
    check_definition(parsed, catalog);
  };
  Catalog catalog = read_catalog(connection.log_or_new());
  check(catalog);
  std::optional<Wiring> wiring;
  if (properties) wiring = wire(name, parsed, *properties, catalog, environment_for(connection.settings));

  change_catalog(connection.log(), [&](Catalog& newest) {
    check(newest);
    newest.streams[name].set_definition(parsed.text);
    newest.streams[name].set_id(fmt::format("{:08x}", std::random_device{}()));
    catalog = newest;
  });
  try {
    if (wiring) Stream{connection, name, catalog}.launch(std::move(*wiring), *properties);
  } catch (const Error&) {
    command::remark(fmt::format("the stream '{}' is created, but not deployed", name));
    throw;
  }
}

void Stream::deploy(const std::optional<Properties>& properties) {
  if (folder().has_deployer()) throw SetupError{fmt::format("the stream '{}' is deployed already", name_)};
  const Properties chosen =
      properties.value_or(Properties{entry_.properties().begin(), entry_.properties().end()});
  launch(wire(name_, parse_definition(entry_.definition()), chosen, catalog_,
              environment_for(connection_.settings)),
         chosen);
}

void Stream::launch(Wiring wiring, const Properties& properties) {
  const Folder folder = folder_here();
  const Folder::Turn turn{folder};
  const stored::StreamEntry before = entry_;
  if (folder.has_deployer()) throw SetupError{fmt::format("the stream '{}' is deployed already", name_)};
  const Words made = make_topics(wiring, connection_.log(), connection_.settings.partitions);
  change([&](stored::StreamEntry& entry) {
    if (entry.deployed() && (!before.deployed() || entry.folder() != before.folder()))
      throw SetupError{fmt::format("the stream '{}' was deployed meanwhile", name_)};
    *entry.mutable_properties() = {properties.begin(), properties.end()};
    entry.set_deployed(true);
    entry.set_host(this_host());
    entry.set_folder(folder.path());
    for (const std::string& topic : made) {
      if (topic.starts_with(name_ + ".")) entry.add_made_topics(topic);
    }
  });
  wiring.deployment.set_generation(1);
  Settings settings = connection_.settings;
  // Steps of the same name on another log must not share their state folders.
  if (!connection_.is_embedded()) settings.data_dir = folder.path();
  try {
    folder.write(wiring.deployment);
    folder.start_deployer(environment_for(settings));
    await_processes(folder, 1, [](const Report&) { return true; });
  } catch (const Error&) {
    stop(folder);
    throw;
  }
}

void Stream::scale(const std::string& label, std::uint32_t count) {
  const Definition definition = parse_definition(entry_.definition());
  const std::size_t index = definition.index_of(label);
  settle(definition, {{count_property(label), std::to_string(count)}});
  const Folder folder = this->folder();
  const Folder::Turn turn{folder};
  std::optional<stored::Deployment> deployment = folder.deployment();
  if (!deployment || !folder.has_deployer())
    throw SetupError{fmt::format("the stream '{}' is not running", name_)};

  auto& step = *deployment->mutable_steps(static_cast<int>(index));
  const std::uint32_t before = step.count();
  const auto ask_for = [&](std::uint32_t wanted) {
    step.set_count(wanted);
    deployment->set_generation(deployment->generation() + 1);
    folder.write(*deployment);
    await_processes(folder, deployment->generation(), [&](const Report& process) {
      return process.label() == label && process.instance() >= std::min(before, count);
    });
  };
  try {
    ask_for(count);
  } catch (const SetupError&) {
    ask_for(before);
    throw;
  }
  change([&](stored::StreamEntry& entry) {
    (*entry.mutable_properties())[count_property(label)] = std::to_string(count);
  });
}

void Stream::undeploy(bool force) {
  if (!entry_.deployed()) return;
  if (force && is_elsewhere()) return change([](stored::StreamEntry& entry) { entry.set_deployed(false); });
  const Folder folder = this->folder();
  const Folder::Turn turn{folder};
  stop(folder);
}

void Stream::stop(const Folder& folder) {
  folder.withdraw();
  if (!wait_for([&] { return !folder.has_deployer(); })) throw Error{"the stream's deployer does not stop"};
  change([](stored::StreamEntry& entry) { entry.set_deployed(false); });
}

void Stream::destroy(bool force) {
  undeploy(force);
  for (const Step& step : parse_definition(entry_.definition()).steps) {
    const std::string application = step_name(name_, step.label);
    Words topics = connection_.log().topic_names();
    std::erase_if(topics,
                  [&](const auto& topic) { return !topic.starts_with(detail::own_topic(application, "")); });
    detail::check_unread_records(
        connection_.log(), application, topics, connection_.settings.discard_unread,
        [](Severity /*severity*/, std::string_view line) { command::remark(std::string{line}); },
        End::stable);
  }
  const auto set_offsets = [&](const std::string& group, Offset offset) {
    std::vector<PartitionOffset> offsets = connection_.log().find_group(group).offsets;
    for (PartitionOffset& each : offsets) each.offset = offset;
    if (!offsets.empty()) connection_.log().publish_offsets(group, offsets);
  };
  // A later stream of this name would take its steps' offsets for another program's.
  for (const Step& step : parse_definition(entry_.definition()).steps) {
    const std::string group = step_name(name_, step.label);
    // Without positions the step never ran, and any offsets are indeed another program's.
    if (connection_.log().find_topic(detail::positions_topic_of(group).name)) set_offsets(group, 0);
    // The embedded log deletes a negative offset, and then retains no records for the sink.
    if (connection_.is_embedded()) set_offsets(get_sink_group(group), -1);
  }
  remove_topics();
  if (connection_.is_embedded()) {
    for (const Step& step : parse_definition(entry_.definition()).steps)
      remove_all(fs::path{connection_.settings.data_dir} / "state" / step_name(name_, step.label));
  }
  for (const Folder& folder : {folder(), folder_here()}) remove_all(folder.path());
  change_catalog(connection_.log(), [&](Catalog& catalog) { catalog.streams.erase(name_); });
}

void Stream::remove_topics() {
  const Definition definition = parse_definition(entry_.definition());
  Words doomed;
  for (const std::string& topic : connection_.log().topic_names()) {
    const auto keeps_state_there = [&](const Step& step) {
      return topic.starts_with(detail::own_topic(step_name(name_, step.label), ""));
    };
    if (std::ranges::any_of(definition.steps, keeps_state_there)) doomed.push_back(topic);
    if (std::ranges::count(entry_.made_topics(), topic) == 0) continue;
    const auto user = std::ranges::find_if(catalog_.streams, [&](const auto& other) {
      return other.first != name_ && mentions(other.second, topic);
    });
    if (user == catalog_.streams.end()) {
      doomed.push_back(topic);
    } else {
      command::remark(fmt::format("the topic '{}' stays, since the stream '{}' uses it", topic, user->first));
    }
  }
  if (!doomed.empty()) connection_.log().remove(doomed);
}

bool Stream::is_elsewhere() const {
  return entry_.deployed() && !connection_.is_embedded() && entry_.host() != this_host();
}

Folder Stream::folder() const {
  if (is_elsewhere()) {
    throw SetupError{
        fmt::format("the stream '{}' is deployed on {}: run this there or, if that machine is gone, "
                    "undeploy with --force",
                    name_, entry_.host())};
  }
  Folder here = folder_here();
  const fs::path recorded = entry_.folder();
  // The embedded log is in the data folder, wherever that has been moved.
  const bool is_usable = !connection_.is_embedded() && entry_.host() == this_host() &&
                         recorded.filename() == here.path().filename();
  return is_usable ? Folder{recorded} : here;
}

std::map<std::string, std::string> Stream::halts() const {
  std::map<std::string, std::string> found;
  const stored::Deployment deployment = folder().deployment().value_or(stored::Deployment{});
  for (const stored::Deployment::Step& step : deployment.steps()) {
    const std::string application = application_of(name_, step);
    // A source has no tasks.
    if (!connection_.log().find_topic(detail::ControlTopic{application}.decisions.topic)) continue;
    detail::Admin admin{connection_.log(), application};
    for (const auto& [name, task] : admin.state().tasks) {
      if (!task.halted()) continue;
      found.emplace(step.label(),
                    fmt::format("task {} is halted: {}", name, detail::from_wire(task.failure()).text()));
    }
  }
  return found;
}

Folder Stream::folder_here() const {
  check_name("a stream", name_);
  if (!std::ranges::all_of(
          entry_.id(), [](char letter) { return std::isxdigit(static_cast<unsigned char>(letter)) != 0; }))
    throw FormatError{fmt::format("the stream '{}' has an id that Millrace did not write", name_)};
  return Folder{fs::absolute(connection_.settings.data_dir) / "pipelines" / (name_ + "-" + entry_.id())};
}

void Stream::change(const std::function<void(stored::StreamEntry&)>& edit) {
  change_catalog(connection_.log(), [&](Catalog& catalog) {
    edit(catalog.stream(name_));
    entry_ = catalog.stream(name_);
  });
}

}  // namespace millrace::pipelines
