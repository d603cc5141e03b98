#include "millrace/app/config/resolve.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <set>

#include "millrace/app/config/java_names.hpp"
#include "millrace/app/config/java_security.hpp"
#include "millrace/app/config/log_sink.hpp"
#include "millrace/app/config/suggestion.hpp"
#include "millrace/runtime/log/kafka_log.hpp"

namespace millrace::detail {
namespace {

using Properties = std::vector<Property>;

/// In rising order of precedence, with each `config` replaced by its file's content.
Properties gather(const Properties& given) {
  Properties outer = environment_properties();
  outer.insert(outer.end(), given.begin(), given.end());
  const auto names_file = [](const Property& property) { return property.name == "config"; };
  const bool has_flag = std::ranges::any_of(given, names_file);
  Properties all;
  for (const Property& property : outer) {
    if (!names_file(property) || (has_flag && property.precedence == Precedence::environment)) continue;
    std::ranges::move(read_properties(property.value), std::back_inserter(all));
  }
  std::ranges::remove_copy_if(outer, std::back_inserter(all), names_file);
  return all;
}

/// Leaves the last of each name, and all of a repeated flag.
Properties winners(const Properties& all) {
  std::map<std::string, const Property*> last;
  for (const Property& property : all) last[property.name] = &property;
  Properties kept;
  for (const Property& property : all) {
    if (last[property.name] == &property || property.precedence == Precedence::flag) kept.push_back(property);
  }
  return kept;
}

bool is_client_property(const std::string& name) {
  return name.starts_with("topic.") ||
         std::ranges::count(kafka_property_names(), split_role(name).second) > 0;
}

// What stands where a name should may be the stray end of a password.
bool looks_like_name(const Property& property) {
  const auto fits = [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '.'; };
  return !property.value.empty() && property.name.size() <= 80 && property.name.contains('.') &&
         std::ranges::all_of(property.name, fits);
}

class Resolver {
 public:
  Resolver(Flags& flags, const SettingFilter& wanted) : flags_(flags), wanted_(wanted) {
    for (SettingGroup& group : settings_table(flags)) {
      for (Setting& setting : group.settings) settings_.emplace(setting.name, setting);
    }
  }

  void take(const Property& property) {
    if (const auto setting = settings_.find(property.name); setting != settings_.end()) {
      if (wanted_(setting->second)) fill(setting->second, property);
    } else if (is_java_only(property.name)) {
      ignored_.insert(property.name);
    } else if (is_client_property(property.name)) {
      flags_.settings.kafka[property.name] = property.value;
    } else {
      refuse_unknown(property);
    }
  }

  void report() const {
    if (ignored_.empty()) return;
    log_sink(flags_.settings)(
        Severity::warning,
        fmt::format("these settings are for Java clients or Kafka Streams, and have no effect: {}",
                    fmt::join(ignored_, ", ")));
  }

 private:
  void fill(const Setting& setting, Property property) {
    const bool is_flag = property.precedence == Precedence::flag;
    if (setting.reach == SettingReach::flag && !is_flag)
      property.refuse("works only as the flag " + flag_of(setting.name));
    // An unset variable in a script must not send a deployment to the embedded log.
    if (property.value.empty() && (!is_flag || setting.name == "bootstrap.servers"))
      property.refuse("is empty");
    const SettingField& field = setting.field;
    if (field.clear && begun_lists_.insert(setting.name).second) field.clear();
    if (!field.clear || is_flag) return field.take(property);
    const std::vector<std::string> items = absl::StrSplit(property.value, ',', absl::SkipWhitespace{});
    for (const std::string& item : items) {
      property.value = std::string{absl::StripAsciiWhitespace(item)};
      field.take(property);
    }
  }

  void refuse_unknown(const Property& property) const {
    std::vector<std::string> known;
    known.reserve(settings_.size());
    for (const auto& [name, setting] : settings_) known.push_back(name);
    for (const auto& more : {java_names(), java_security_names(), kafka_property_names()})
      known.insert(known.end(), more.begin(), more.end());
    const auto [role, bare] = split_role(property.name);
    const std::string near = nearest_name(bare, known);
    if (property.precedence == Precedence::environment) {
      // Scripts and Kubernetes' service links make variables with this prefix too.
      if (near.empty()) return;
      throw SetupError{
          fmt::format("there is no setting {}; did you mean {}?", property.place, variable_of(role + near))};
    }
    const bool shows = !near.empty() || looks_like_name(property);
    throw SetupError{fmt::format(
        "{}: there is no setting {}{}", property.place, shows ? "'" + property.name + "'" : "by this name",
        near.empty() ? "" : "; did you mean '" + (near == bare ? "" : role) + near + "'?")};
  }

  Flags& flags_;
  const SettingFilter& wanted_;
  std::map<std::string, Setting> settings_;
  std::set<std::string> begun_lists_;
  std::set<std::string> ignored_;
};

}  // namespace

Flags resolve_settings(Settings defaults, const Properties& given, const SettingFilter& wanted) {
  Properties all = gather(given);
  for (Property& property : all) translate_name(property);
  translate_security(all);
  Flags flags{std::move(defaults)};
  Resolver resolver{flags, wanted};
  for (const Property& property : winners(all)) resolver.take(property);
  resolver.report();
  return flags;
}

}  // namespace millrace::detail

millrace::Settings millrace::read_settings(const std::string& path, Settings defaults) {
  return detail::resolve_settings(std::move(defaults), {{"config", path, path}}, detail::every_setting)
      .settings;
}
