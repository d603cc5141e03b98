#include <fmt/format.h>

#include "millrace/app/command/output.hpp"
#include "millrace/app/config/properties.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/app/pipelines/deployer.hpp"
#include "millrace/app/pipelines/logs.hpp"
#include "millrace/app/pipelines/stream.hpp"

namespace millrace::pipelines {
namespace {

using namespace command;
using Report = stored::DeployerStatus::Process;

struct StreamCommandOptions {
  std::string name;
  std::string definition;
  std::string folder;
  std::optional<std::string> step;
  std::uint32_t count = 0;
  std::optional<std::string> properties_file;
  Words property_lists;
  bool deploy = false;
  bool force = false;
  bool follow = false;

  /// Empty if none were given.
  [[nodiscard]] std::optional<Properties> properties() const {
    if (!properties_file && property_lists.empty()) return {};
    Properties all;
    if (properties_file) {
      for (const detail::Property& property : detail::read_properties(*properties_file))
        all[property.name] = property.value;
    }
    for (const std::string& list : property_lists) {
      if (!list.empty()) add_properties(all, list);
    }
    return all;
  }
};

Connection& add_deployment_options(Command& command, StreamCommandOptions& options) {
  command.option("-p,--properties", options.property_lists, "NAME=VALUE,...",
                 "Such as app.STEP.OPTION, app.STEP.bind.NAME and deployer.STEP.count");
  command.option("--properties-file", options.properties_file, "FILE", "Holds such properties");
  return add_connection(command, {"partitions"});
}

std::string state_of(const Stream& stream, bool has_halts) {
  if (!stream.entry().deployed()) return "undeployed";
  if (stream.is_elsewhere()) return "on " + stream.entry().host();
  const auto status = stream.folder().status();
  if (!status) return "stopped";
  const auto runs = [](const Report& process) { return process.state() == Report::RUNNING; };
  const bool all_run = status->generation() > 0 && std::ranges::all_of(status->processes(), runs);
  return all_run && !has_halts ? "deployed" : "partial";
}

void list_streams(Connection& connection, bool json) {
  Listing listing{{"name", "state", "definition"}};
  const Catalog catalog = read_catalog(connection.log());
  for (const auto& [name, entry] : catalog.streams) {
    const Stream stream{connection, name, Catalog{{}, {{name, entry}}}};
    listing.add({name, state_of(stream, !stream.halts().empty()), entry.definition()});
  }
  listing.print(json);
}

int print_status(const Stream& stream, bool json) {
  constexpr std::array states{"starting", "running", "restarting", "stopping"};
  const auto unless_zero = [](std::int32_t pid) { return pid == 0 ? Cell{} : Cell{pid}; };
  const Folder folder = stream.folder();
  const stored::DeployerStatus status = folder.status().value_or(stored::DeployerStatus{});
  Listing processes{{"step", "instance", "state", "pid", "restarts", "last_failure"}};
  const auto halts = stream.halts();
  for (const Report& process : status.processes()) {
    const auto halt = halts.find(process.label());
    const bool is_halted = halt != halts.end() && process.state() == Report::RUNNING;
    const std::string& failure = is_halted ? halt->second : process.last_failure();
    processes.add({process.label(), process.instance(), is_halted ? "halted" : states.at(process.state()),
                   unless_zero(process.pid()), process.restarts(), failure.empty() ? Cell{} : Cell{failure}});
  }
  const std::string state = state_of(stream, !halts.empty());
  std::vector<command::Field> fields{{"state", state},
                                     {"definition", stream.entry().definition()},
                                     {"deployer_pid", unless_zero(status.pid())},
                                     {"logs", folder.logs().string()}};
  if (json) fields.push_back({"processes", Cell::of_json(processes.json())});
  print(json ? json_object(fields) + "\n"
             : field_lines(fields) + (processes.empty() ? "" : "\n" + processes.text()));
  return state == "deployed" ? 0 : 1;
}

void show_logs(const Stream& stream, const StreamCommandOptions& options) {
  const Definition definition = parse_definition(stream.entry().definition());
  Words labels;
  for (const Step& step : definition.steps) labels.push_back(step.label);
  if (options.step) labels = {labels.at(definition.index_of(*options.step))};
  print_logs(stream.folder(), labels, options.follow);
}

}  // namespace

void add_stream_commands(Command& root) {
  Command& stream = root.subcommand("stream", "Join applications into pipelines, and run them");
  auto& options = stream.keep<StreamCommandOptions>();
  const auto named = [&](const std::string& name, const std::string& summary) -> Command& {
    Command& command = stream.subcommand(name, summary);
    command.argument("NAME", options.name, "The stream");
    return command;
  };
  const auto act = [&](Command& command, Connection& connection, auto action) {
    command.run([&options, &connection, action] {
      Stream found{connection, options.name, read_catalog(connection.log())};
      return action(found);
    });
  };

  Command& create = named("create", "Define a stream");
  create.argument("DEFINITION", options.definition, "Such as 'http --port=9100 | word-count | log'");
  create.flag("--deploy", options.deploy, "Deploy it too");
  create.run([&, &connection = add_deployment_options(create, options)] {
    if (!options.deploy && options.properties()) throw SetupError{"properties need --deploy"};
    Stream::create(
        connection, options.name, options.definition,
        options.deploy ? std::optional{options.properties().value_or(Properties{})} : std::nullopt);
  });

  Command& deploy = named("deploy", "Start a stream's processes, by default with its last properties");
  act(deploy, add_deployment_options(deploy, options),
      [&](Stream& found) { found.deploy(options.properties()); });

  Command& list = stream.subcommand("list", "List the streams");
  list.run(
      [&json = list.json_flag(), &connection = add_connection(list)] { list_streams(connection, json); });

  Command& status = named("status", "Show a stream's processes; the exit code is 1 unless all run");
  act(status, add_connection(status),
      [&json = status.json_flag()](Stream& found) { return print_status(found, json); });

  Command& logs = named("logs", "Print what a stream's processes have printed");
  logs.argument("STEP", options.step, "Only this one");
  logs.flag("-f,--follow", options.follow, "Go on until the stream is undeployed");
  act(logs, add_connection(logs), [&](Stream& found) { show_logs(found, options); });

  Command& scale = named("scale", "Change the number of a step's processes");
  scale.argument("STEP", options.step, "Its label").required = true;
  scale.argument("COUNT", options.count, "0 pauses it");
  act(scale, add_connection(scale), [&](Stream& found) { found.scale(*options.step, options.count); });

  const std::string force_help = "Even if it is deployed on another machine, which must be gone";
  Command& undeploy = named("undeploy", "Stop a stream's processes; its topics and state stay");
  undeploy.flag("--force", options.force, force_help);
  act(undeploy, add_connection(undeploy), [&](Stream& found) { found.undeploy(options.force); });

  Command& destroy = named("destroy", "Stop a stream, and delete its definition, pipes, state and logs");
  destroy.flag("--force", options.force, force_help);
  act(destroy, add_connection(destroy, {"discard.unread"}),
      [&](Stream& found) { found.destroy(options.force); });

  Command& deployer = stream.subcommand("supervise", "Be the deployer that 'deploy' starts");
  deployer.argument("DIR", options.folder, "The stream's folder");
  deployer.run([&] { supervise(Folder{options.folder}); });
}

}  // namespace millrace::pipelines
