#include "millrace/app/config/options.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "millrace/app/config/suggestion.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

constexpr std::string_view client_flag = "-X";

CLI::Option* add_valued(CLI::App& app, const std::string& flag, const std::string& kind,
                        const std::string& help) {
  return app.add_option(flag, CLI::callback_t{}, help)
      ->type_name(kind)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

}  // namespace

void refuse_leftovers(const CLI::App& app) {
  const std::vector<std::string> left = app.remaining();
  if (left.empty()) return;
  if (!left[0].starts_with("--"))
    throw SetupError{"the command line has a word that belongs to no flag; see --help"};
  const std::string flag = left[0].substr(0, left[0].find('='));
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  const std::string near = nearest_name(flag, known);
  throw SetupError{fmt::format("there is no flag {}; {}", flag,
                               near.empty() ? "see --help" : "did you mean " + near + "?")};
}

SettingOptions::SettingOptions(std::vector<std::string> also)
    : wanted_([also = std::move(also)](const Setting& setting) {
        return setting.reach == SettingReach::connection || std::ranges::count(also, setting.name) > 0;
      }) {}

void SettingOptions::add_to(CLI::App& app, const Settings& defaults) {
  options_.emplace_back(
      "config", add_valued(app, "--config", "FILE",
                           "Properties: these flags' names with dots, Kafka Streams' or a Kafka client's"));
  options_.emplace_back(client_flag,
                        add_valued(app, std::string{client_flag}, "NAME=VALUE", "One such property"));
  Flags shown{defaults};
  for (const SettingGroup& group : settings_table(shown)) {
    for (const Setting& setting : group.settings) {
      if (!wanted_(setting)) continue;
      const SettingField& field = setting.field;
      const std::string flag = flag_of(setting.name);
      CLI::Option* option = field.kind.empty()
                                ? app.add_flag(flag, setting.help)
                                : add_valued(app, flag, field.kind, setting.help)->default_str(field.shown);
      options_.emplace_back(setting.name, option->group(group.title));
    }
  }
}

Flags SettingOptions::flags(Settings defaults) const {
  std::vector<Property> given;
  for (const auto& [name, option] : options_) {
    for (const std::string& value : option->results()) {
      Property property{name, value, option->get_name(), Precedence::flag};
      if (name == client_flag) {
        property.name = "its value";
        std::tie(property.name, property.value) = split_pair(property);
      }
      given.push_back(std::move(property));
    }
  }
  return resolve_settings(std::move(defaults), given, wanted_);
}

Flags parse_flags(const std::string& topology_name, int argc, const char* const* argv, Settings defaults) {
  if (defaults.application_id.empty()) defaults.application_id = topology_name;
  CLI::App app{"Runs the topology '" + topology_name + "' until SIGINT or SIGTERM."};
  app.footer(
      "Flags override the environment (--state-dir is MILLRACE_STATE_DIR), which overrides the file "
      "(state.dir).");
  app.get_formatter()->column_width(44);
  app.allow_extras();
  SettingOptions options{SettingFilter{every_setting}};
  options.add_to(app, defaults);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return {.settings = std::move(defaults), .helped = true};
  } catch (const CLI::ParseError& error) {
    throw SetupError{error.what()};
  }
  refuse_leftovers(app);
  return options.flags(std::move(defaults));
}

}  // namespace millrace::detail
