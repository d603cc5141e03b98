#include "millrace/app/pipelines/programs.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "millrace/app/config/table.hpp"
#include "millrace/app/deployed.hpp"
#include "millrace/app/pipelines/clock.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::pipelines {
namespace {

using namespace std::chrono_literals;

constexpr std::array all_built_ins{
    BuiltIn{"bridge", "copy", true, true}, BuiltIn{"http", "source", false, true},
    BuiltIn{"log", "sink", true, false}, BuiltIn{"sqlite", "source", false, true},
    BuiltIn{"sqlite", "sink", true, false}};

std::map<std::string, std::string> connection_properties(Settings settings) {
  std::map<std::string, std::string> properties = settings.kafka;
  // The table does not show these.
  properties["schema.registry.url"] = settings.registry.url;
  properties["basic.auth.user.info"] = settings.registry.user_info;
  properties["schema.registry.ssl.key.location"] = settings.registry.key_file;
  detail::Flags flags{std::move(settings)};
  for (const detail::SettingGroup& group : settings_table(flags)) {
    for (const detail::Setting& setting : group.settings) {
      if (setting.reach == detail::SettingReach::connection)
        properties.emplace(setting.name, setting.field.shown);
    }
  }
  // A command's level is too quiet for a node.
  properties.erase("log.level");
  std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
  return properties;
}

/// Empty if the program outlasts our patience or says too much.
std::optional<std::string> output_to_the_end(Child& child) {
  constexpr std::size_t most_bytes = 1 << 20;
  std::string output;
  for (const auto deadline = Clock::now() + 30s; Clock::now() < deadline && output.size() < most_bytes;) {
    pollfd more{child.descriptors()[0], POLLIN, 0};
    poll(&more, 1, 2);
    const bool has_ended = child.ending().has_value();
    output += child.read_output();
    if (has_ended) return output;
  }
  return {};
}

}  // namespace

std::span<const BuiltIn> built_ins() { return all_built_ins; }

std::vector<BuiltIn> built_in(std::string_view name) {
  std::vector<BuiltIn> roles;
  std::ranges::copy_if(all_built_ins, std::back_inserter(roles),
                       [&](const BuiltIn& app) { return app.name == name; });
  return roles;
}

Words environment_for(Settings connection) {
  Words environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view{*variable}.starts_with(detail::variable_of("")))
      environment.emplace_back(*variable);
  }
  connection.data_dir = std::filesystem::absolute(connection.data_dir);
  for (const auto& [name, value] : connection_properties(std::move(connection)))
    environment.push_back(detail::variable_of(name) + "=" + value);
  return environment;
}

std::string this_host() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

stored::Ports ask_for_ports(Words command, const Words& options, const Words& environment) {
  command.emplace_back("--list-bindings");
  command.insert(command.end(), options.begin(), options.end());
  Child child{command, environment};
  const std::optional<std::string> output = output_to_the_end(child);
  if (output && !child.succeeded()) {
    throw SetupError{fmt::format("the program {}: {}", *child.ending(),
                                 std::string{absl::StripAsciiWhitespace(output->substr(0, 2000))})};
  }
  const std::size_t start = output.value_or("").find(detail::bindings_heading);
  if (start == std::string::npos)
    throw SetupError{"the program does not answer --list-bindings, as one that calls millrace::run does"};

  stored::Ports ports;
  for (const absl::string_view line : absl::StrSplit(output->substr(start), '\n')) {
    const std::pair<std::string, std::string> words = absl::StrSplit(line, absl::MaxSplits(' ', 1));
    if (words.first == "input") ports.add_inputs(words.second);
    if (words.first == "output") ports.add_outputs(words.second);
  }
  return ports;
}

}  // namespace millrace::pipelines
