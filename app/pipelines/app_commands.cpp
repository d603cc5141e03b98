#include <fmt/format.h>
#include <unistd.h>

#include "millrace/app/command/connection.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/app/pipelines/catalog.hpp"
#include "millrace/app/pipelines/commands.hpp"
#include "millrace/app/pipelines/definition.hpp"
#include "millrace/app/pipelines/programs.hpp"

namespace millrace::pipelines {
namespace {

using namespace command;

struct AppCommandOptions {
  std::string name;
  std::string program;
  bool force = false;
};

void register_app(Connection& connection, const AppCommandOptions& options) {
  check_name("an application", options.name);
  if (!built_in(options.name).empty())
    throw SetupError{fmt::format("'{}' is a built-in application", options.name)};
  const std::filesystem::path program = std::filesystem::absolute(options.program);
  if (access(program.c_str(), X_OK) != 0 || !is_regular_file(program))
    throw SetupError{fmt::format("there is no program at '{}'", program.string())};

  stored::RegisteredApp app;
  app.set_program(program);
  try {
    *app.mutable_ports() = ask_for_ports({program}, {}, environment_for(connection.settings));
  } catch (const SetupError& error) {
    if (!options.force)
      throw SetupError{
          fmt::format("{}\nIf it only lacks its options, register it with --force", error.what())};
  }
  change_catalog(connection.log_or_new(), [&](Catalog& catalog) {
    const auto old = catalog.apps.find(options.name);
    if (old != catalog.apps.end() && old->second.program() != app.program() && !options.force)
      throw SetupError{
          fmt::format("'{}' is {} already; --force replaces it", options.name, old->second.program())};
    catalog.apps[options.name] = app;
  });
}

void unregister_app(Connection& connection, const std::string& name) {
  change_catalog(connection.log(), [&](Catalog& catalog) {
    if (catalog.apps.erase(name) == 0)
      throw SetupError{fmt::format("no application '{}' is registered", name)};
    for (const auto& [stream, entry] : catalog.streams) {
      if (std::ranges::count(parse_definition(entry.definition()).steps, name, &Step::app) > 0)
        throw SetupError{fmt::format("the stream '{}' uses '{}': destroy it first", stream, name)};
    }
  });
}

template <class Names>
Cell list_of(const Names& names) {
  Words quoted;
  std::ranges::transform(names, std::back_inserter(quoted),
                         [](const std::string& name) { return json_quoted(name); });
  Cell cell = names.empty() ? Cell{} : Cell{fmt::format("{}", fmt::join(names, ", "))};
  cell.json = fmt::format("[{}]", fmt::join(quoted, ","));
  return cell;
}

void list_apps(Connection& connection, bool json) {
  Listing listing{{"name", "inputs", "outputs", "program"}};
  for (const BuiltIn& app : built_ins()) {
    listing.add({app.name, list_of(Words(app.reads ? 1 : 0, "input")),
                 list_of(Words(app.writes ? 1 : 0, "output")),
                 fmt::format("millrace {} {}", app.name, app.role)});
  }
  for (const auto& [name, app] : read_catalog(connection.log()).apps)
    listing.add({name, list_of(app.ports().inputs()), list_of(app.ports().outputs()), app.program()});
  listing.print(json);
}

}  // namespace

void add_app_commands(Command& root) {
  Command& app = root.subcommand("app", "Register the applications that pipelines are made of");
  auto& options = app.keep<AppCommandOptions>();

  Command& add = app.subcommand("register", "Give a program a name for pipelines");
  add.argument("NAME", options.name, "What definitions call it");
  add.argument("FILE", options.program, "A program that calls millrace::run");
  add.flag("--force", options.force, "Replace another program, or accept one that needs options to start");
  add.run([&, &connection = add_connection(add)] { register_app(connection, options); });

  Command& list = app.subcommand("list", "List the applications that pipelines can use");
  list.run([&json = list.json_flag(), &connection = add_connection(list)] { list_apps(connection, json); });

  Command& remove = app.subcommand("unregister", "Forget a program's name");
  remove.argument("NAME", options.name, "As it was registered");
  remove.run([&, &connection = add_connection(remove)] { unregister_app(connection, options.name); });
}

}  // namespace millrace::pipelines
