#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "millrace/app/pipelines/definition.hpp"

// Deployment properties, by their whole names, such as `app.log.value-format`.
namespace millrace::pipelines {

using Properties = std::map<std::string, std::string>;

/// Of one step.
inline constexpr std::uint32_t most_processes = 64;

/// Adds those of "app.a.b=1,app.c.d=2". A comma belongs to the value unless another property follows it.
void add_properties(Properties& properties, const std::string& list);

std::string count_property(const std::string& label);

/// What the definition and the properties together ask of a step.
struct StepSettings {
  /// Each as `--name=value`.
  std::vector<std::string> options;
  std::map<std::string, std::string> bindings;
  std::uint32_t count = 1;
};

/// One for each step. Throws SetupError for a property that fits no step, and for a secret.
std::vector<StepSettings> settle(const Definition& definition, const Properties& properties);

}  // namespace millrace::pipelines
