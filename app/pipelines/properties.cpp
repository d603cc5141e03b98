#include "millrace/app/pipelines/properties.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>

#include "millrace/proto/errors.hpp"

namespace millrace::pipelines {
namespace {

bool begins_property(absl::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return (absl::StartsWith(text, "app.") || absl::StartsWith(text, "deployer.")) &&
         absl::StrContains(text, '=');
}

void refuse_secret(std::string option) {
  std::ranges::replace(option, '.', '-');
  if (option != "http-token" && option != "basic-auth-user-info" && option != "sasl-password") return;
  throw SetupError{
      fmt::format("--{} would be stored, and shown in the list of processes: put it in a file, and name "
                  "that with --config",
                  option)};
}

/// The input or output that an option binds, in our spelling or Data Flow's. Empty if it binds none.
std::string bound_name(absl::string_view option) {
  const bool binds = absl::ConsumePrefix(&option, "bind.") ||
                     (absl::ConsumePrefix(&option, "spring.cloud.stream.bindings.") &&
                      absl::ConsumeSuffix(&option, ".destination"));
  return binds ? std::string{option} : std::string{};
}

void add_option(StepSettings& step, const std::string& name, const std::string& value, bool replaces) {
  refuse_secret(name);
  if (const std::string bound = bound_name(name); !bound.empty()) {
    step.bindings[bound] = value;
  } else if (name == "bind") {
    const std::pair<std::string, std::string> binding = absl::StrSplit(value, absl::MaxSplits('=', 1));
    step.bindings[binding.first] = binding.second;
  } else {
    const std::string flag = "--" + name + "=";
    if (replaces) std::erase_if(step.options, [&](const std::string& old) { return old.starts_with(flag); });
    step.options.push_back(flag + value);
  }
}

void apply(const Definition& definition, const std::string& name, const std::string& value,
           std::vector<StepSettings>& steps) {
  const std::vector<std::string> parts = absl::StrSplit(name, absl::MaxSplits('.', 2));
  const bool is_count = parts.size() == 3 && parts[0] == "deployer" && parts[2] == "count";
  if (!is_count && (parts.size() != 3 || parts[0] != "app" || parts[2].empty())) {
    throw SetupError{fmt::format(
        "the property '{}' is neither app.STEP.OPTION, app.STEP.bind.NAME nor deployer.STEP.count", name)};
  }
  if (value.contains('\0')) throw SetupError{fmt::format("the property '{}' is not text", name)};
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (parts[1] != "*" && index != definition.index_of(parts[1])) continue;
    if (!is_count) {
      add_option(steps[index], parts[2], value, true);
    } else if (!absl::SimpleAtoi(value, &steps[index].count) || steps[index].count > most_processes) {
      throw SetupError{fmt::format("a step has 0 to {} processes, not '{}'", most_processes, value)};
    }
  }
}

}  // namespace

void add_properties(Properties& properties, const std::string& list) {
  std::string* value = nullptr;
  for (const absl::string_view piece : absl::StrSplit(list, ',')) {
    if (value != nullptr && !begins_property(piece)) {
      *value += "," + std::string{piece};
      continue;
    }
    if (!absl::StrContains(piece, '=')) throw SetupError{"a property is a name, '=' and a value"};
    const std::pair<std::string, std::string> pair = absl::StrSplit(piece, absl::MaxSplits('=', 1));
    value = &(properties[std::string{absl::StripAsciiWhitespace(pair.first)}] = pair.second);
  }
}

std::string count_property(const std::string& label) { return "deployer." + label + ".count"; }

std::vector<StepSettings> settle(const Definition& definition, const Properties& properties) {
  std::vector<StepSettings> steps;
  for (const Step& step : definition.steps) {
    StepSettings& settings = steps.emplace_back();
    for (const StepOption& option : step.options) add_option(settings, option.name, option.value, false);
  }
  // '*' sorts before any label, so a step's own property wins.
  for (const auto& [name, value] : properties) apply(definition, name, value, steps);
  return steps;
}

}  // namespace millrace::pipelines
