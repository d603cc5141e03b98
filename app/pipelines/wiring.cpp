#include "millrace/app/pipelines/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "millrace/app/pipelines/programs.hpp"

namespace millrace::pipelines {
namespace {

constexpr std::string_view id_flag = "--application-id=";

bool names_id(const std::string& option) { return option.starts_with(id_flag); }

using Names = google::protobuf::RepeatedPtrField<std::string>;

bool has_pipe_in(const Definition& definition, std::size_t step) {
  return step == 0 ? definition.source.has_value() : !definition.side_by_side;
}

bool has_pipe_out(const Definition& definition, std::size_t step) {
  return step + 1 == definition.steps.size() ? definition.destination.has_value() : !definition.side_by_side;
}

void check_tap(const Definition& definition, const Catalog& catalog) {
  const auto& [topic, at] = *definition.source;
  const std::size_t dot = topic.find('.');
  const auto tapped = catalog.streams.find(topic.substr(0, dot));
  if (dot == std::string::npos || tapped == catalog.streams.end()) return;
  const Definition other = parse_definition(tapped->second.definition());
  const Step* step = other.find(topic.substr(dot + 1));
  // Any other name may be a topic that merely looks like a tap.
  if (step == nullptr || (!other.side_by_side && step != &other.steps.back())) return;
  definition.refuse(at, other.destination
                            ? fmt::format("that step writes :{}, so read that", other.destination->name)
                            : "no pipe follows that step, so there is nothing to tap");
}

/// Binds one step.
class Binder {
 public:
  Binder(const Definition& definition, std::size_t index, StepSettings settings)
      : definition_(definition),
        step_(definition.steps[index]),
        index_(index),
        settings_(std::move(settings)) {}

  void add_to(Wiring& wiring, const std::string& stream, const Catalog& catalog, const Words& environment) {
    const std::string name = step_name(stream, step_.label);
    const bool is_built_in = !built_in(step_.app).empty();
    Words command = is_built_in ? built_in_command() : Words{catalog.apps.at(step_.app).program()};
    try {
      ports_ = ask_for_ports(command, settings_.options, environment);
    } catch (const SetupError& error) {
      refuse(error.what());
    }
    check_bindings();
    if (has_pipe_in(definition_, index_)) {
      bind_pipe(
          "input", ports_.inputs(),
          index_ == 0 ? definition_.source->name : step_name(stream, definition_.steps[index_ - 1].label));
    }
    if (has_pipe_out(definition_, index_))
      bind_pipe("output", ports_.outputs(),
                &step_ == &definition_.steps.back() ? definition_.destination->name : name);

    std::set<std::string>& inputs = wiring.inputs.emplace_back();
    for (const std::string& port : ports_.inputs()) inputs.insert(topic_of(port, name, is_built_in));
    for (const std::string& port : ports_.outputs()) wiring.topics.insert(topic_of(port, name, is_built_in));
    wiring.topics.insert(inputs.begin(), inputs.end());

    if (std::ranges::none_of(settings_.options, names_id)) command.push_back(std::string{id_flag} + name);
    for (const auto& [port, topic] : settings_.bindings)
      command.push_back(fmt::format("--bind={}={}", port, topic));
    command.push_back(fmt::format("--ready-fd={}", Child::ready_descriptor));

    stored::Deployment::Step& step = *wiring.deployment.add_steps();
    step.set_label(step_.label);
    step.mutable_command()->Assign(command.begin(), command.end());
    step.mutable_options()->Assign(settings_.options.begin(), settings_.options.end());
    step.set_count(settings_.count);
    step.set_numbered(step_.app == "http");
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const { definition_.refuse(step_.at, problem); }

  static bool has(const Names& names, const std::string& name) { return std::ranges::count(names, name) > 0; }

  [[nodiscard]] bool is_loop(const std::string& port) const {
    return has(ports_.inputs(), port) && has(ports_.outputs(), port);
  }

  [[nodiscard]] Words built_in_command() const {
    const bool reads = has_pipe_in(definition_, index_) || settings_.bindings.contains("input");
    const std::vector<BuiltIn> roles = built_in(step_.app);
    const auto fitting = std::ranges::find(roles, reads, &BuiltIn::reads);
    return {this_program(), step_.app, std::string{(fitting == roles.end() ? roles.front() : *fitting).role}};
  }

  void check_bindings() const {
    for (const auto& [port, topic] : settings_.bindings) {
      if (topic.empty()) refuse(fmt::format("'{}' is bound to no topic", port));
      if (has(ports_.inputs(), port) || has(ports_.outputs(), port)) continue;
      refuse(fmt::format("it has nothing called '{}' to bind; its inputs are [{}] and its outputs [{}]", port,
                         fmt::join(ports_.inputs(), ", "), fmt::join(ports_.outputs(), ", ")));
    }
  }

  void bind_pipe(const std::string& side, const Names& ports, const std::string& topic) {
    Words free{ports.begin(), ports.end()};
    std::erase_if(free, [&](const std::string& port) { return settings_.bindings.contains(port); });
    if (std::ranges::any_of(free, [&](const std::string& port) { return !is_loop(port); }))
      std::erase_if(free, [&](const std::string& port) { return is_loop(port); });
    if (std::ranges::count(free, side) > 0) free = {side};
    if (free.empty()) refuse(fmt::format("it has no {} left for the pipe", side));
    if (free.size() > 1) {
      refuse(fmt::format("the pipe could be any {} of: {}. Bind the others, as in app.{}.bind.{}=TOPIC", side,
                         fmt::join(free, ", "), step_.label, free.back()));
    }
    settings_.bindings[free.front()] = topic;
  }

  std::string topic_of(const std::string& port, const std::string& name, bool must_be_bound) {
    if (const auto bound = settings_.bindings.find(port); bound != settings_.bindings.end())
      return bound->second;
    if (must_be_bound)
      refuse(fmt::format("its {0} needs a pipe, or the property app.{1}.bind.{0}=TOPIC", port, step_.label));
    // Two streams must not share the topic through which a program feeds itself.
    if (is_loop(port) && ports_.inputs_size() > 1) return settings_.bindings[port] = name + "." + port;
    return port;
  }

  const Definition& definition_;
  const Step& step_;
  std::size_t index_;
  StepSettings settings_;
  stored::Ports ports_;
};

}  // namespace

std::string step_name(const std::string& stream, const std::string& label) { return stream + "." + label; }

std::string application_of(const std::string& stream, const stored::Deployment::Step& step) {
  const auto given = std::find_if(step.options().rbegin(), step.options().rend(), names_id);
  return given == step.options().rend() ? step_name(stream, step.label()) : given->substr(id_flag.size());
}

void check_definition(const Definition& definition, const Catalog& catalog) {
  if (definition.source) check_tap(definition, catalog);
  for (std::size_t index = 0; index < definition.steps.size(); ++index) {
    const Step& step = definition.steps[index];
    const std::vector<BuiltIn> roles = built_in(step.app);
    if (roles.empty() && !catalog.apps.contains(step.app))
      definition.refuse(step.at,
                        fmt::format("no application '{}' is registered; see 'millrace app list'", step.app));
    const bool reads = has_pipe_in(definition, index);
    const bool writes = has_pipe_out(definition, index);
    const auto fits = [&](const BuiltIn& role) { return role.reads >= reads && role.writes >= writes; };
    if (roles.empty() || std::ranges::any_of(roles, fits)) continue;
    const char* place = roles.size() > 1 ? "first or last" : roles[0].writes ? "first" : "last";
    definition.refuse(step.at, fmt::format("'{}' can only come {}", step.app, place));
  }
  settle(definition, {});
}

Wiring wire(const std::string& stream, const Definition& definition, const Properties& properties,
            const Catalog& catalog, const Words& environment) {
  check_definition(definition, catalog);
  Wiring wiring;
  for (std::size_t index = 0; StepSettings& settings : settle(definition, properties))
    Binder{definition, index++, std::move(settings)}.add_to(wiring, stream, catalog, environment);
  return wiring;
}

std::vector<std::string> make_topics(const Wiring& wiring, Log& log, std::int32_t partitions) {
  const Words names{wiring.topics.begin(), wiring.topics.end()};
  std::map<std::string, std::int32_t> counts;
  for (const auto& found : log.describe(names)) {
    if (found) counts[found->name] = found->partitions;
  }
  Words missing;
  std::ranges::copy_if(names, std::back_inserter(missing),
                       [&](const auto& name) { return !counts.contains(name); });
  for (const std::set<std::string>& inputs : wiring.inputs) {
    const auto known = std::ranges::find_if(inputs, [&](const auto& name) { return counts.contains(name); });
    if (known == inputs.end()) continue;
    for (const std::string& name : inputs) counts.emplace(name, counts.at(*known));
  }
  std::vector<TopicSpec> specs;
  for (const std::string& name : missing)
    specs.push_back({name, counts.emplace(name, partitions).first->second});
  if (!specs.empty()) log.create(specs);
  return missing;
}

}  // namespace millrace::pipelines
