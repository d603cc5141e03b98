#include "millrace/app/command/connection.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "millrace/app/config/connection.hpp"
#include "millrace/app/config/log_sink.hpp"
#include "millrace/app/config/resolve.hpp"
#include "millrace/app/repair/dry_run.hpp"

namespace millrace::command {
namespace {

using detail::Property;

/// The option's values wait in `given` until the file and the environment are read.
void add_setting(Command& command, std::vector<Property>& given, const std::string& name,
                 const std::string& kind, const std::string& help) {
  const std::string flag = detail::flag_of(name);
  const auto take = [&given, name, flag, is_flag = kind.empty()](const std::string& value) {
    given.push_back({name, is_flag ? "true" : value, flag, detail::Precedence::flag});
  };
  command.add({.names = name == "bootstrap.servers" ? "-b," + flag : flag,
               .kind = kind,
               .help = help,
               .take = take,
               .repeats = true,
               .is_setting = true});
}

}  // namespace

bool Connection::is_embedded() const { return detail::is_embedded(settings); }

Log& Connection::log() {
  const auto file = std::filesystem::path{settings.data_dir} / "log.sqlite";
  if (!log_ && is_embedded() && !exists(file)) {
    throw SetupError{
        fmt::format("there is no embedded log in '{}': name its folder with --data-dir, or Kafka with "
                    "--bootstrap-servers",
                    settings.data_dir)};
  }
  return log_or_new();
}

Log& Connection::log_or_new() {
  if (!log_) {
    Settings with_sink = settings;
    with_sink.diagnostics = detail::log_sink(settings);
    log_ = is_dry_run ? detail::open_log_for_dry_run(with_sink) : detail::open_log(with_sink);
  }
  return *log_;
}

TopicInfo Connection::topic(const std::string& name) {
  auto info = log().find_topic(name);
  if (!info) throw SetupError{fmt::format("there is no topic '{}' in {}", name, log().description())};
  return std::move(*info);
}

TopicUse Connection::topic_use(const std::string& topic) {
  if (!registry_) registry_ = detail::open_registry(settings);
  return {.registry = registry_, .topic = topic, .patience = std::chrono::seconds{10}};
}

Connection& add_connection(Command& command, const Words& also) {
  auto& connection = command.keep<Connection>();
  connection.settings.log_level = Severity::warning;
  const detail::SettingFilter wanted = [also](const detail::Setting& setting) {
    return setting.reach == detail::SettingReach::connection || std::ranges::count(also, setting.name) > 0;
  };
  auto& given = command.keep<std::vector<Property>>();
  add_setting(command, given, "config", "FILE", "A properties file, such as the application's");
  const auto take_property = [&given](const std::string& pair) {
    const auto [name, value] = detail::split_pair({"its value", pair, "-X"});
    given.push_back({name, value, "-X", detail::Precedence::flag});
  };
  command.add({.names = "-X",
               .kind = "NAME=VALUE",
               .help = "One such property",
               .take = take_property,
               .repeats = true,
               .is_setting = true});
  detail::Flags unused;
  for (const detail::SettingGroup& group : settings_table(unused)) {
    for (const detail::Setting& setting : group.settings) {
      if (wanted(setting)) add_setting(command, given, setting.name, setting.field.kind, setting.help);
    }
  }
  command.prepare([&connection, &given, wanted] {
    connection.settings = resolve_settings(connection.settings, given, wanted).settings;
    detail::check_connection(connection.settings);
  });
  return connection;
}

}  // namespace millrace::command
