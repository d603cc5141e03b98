#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <simdjson.h>

#include "millrace/app/command/application/node_api.hpp"
#include "millrace/app/command/output.hpp"
#include "millrace/cluster/admin.hpp"

namespace millrace::command {
namespace {

void print_told(const std::string& json, bool as_json) {
  simdjson::dom::parser parser;
  const simdjson::dom::element topology = parser.parse(json);
  if (as_json) return print(json + (json.ends_with('\n') ? "" : "\n"));
  const std::string text{topology["text"].get_string().value()};
  for (const std::string& line : Words(absl::StrSplit(text, '\n', absl::SkipEmpty())))
    print(inert(line) + '\n');
}

void print_stored(const wire::Manifest& manifest, bool as_json) {
  Listing stages{{"name", "tasks"}};
  Listing inputs{{"topic", "stage"}};
  Listing stores{{"name", "stage", "format"}};
  for (const auto& stage : manifest.stages()) {
    stages.add({stage.name(), stage.tasks()});
    for (const auto& input : stage.inputs()) inputs.add({input.topic(), stage.name()});
    for (const auto& topic : manifest.topics()) {
      if (topic.kind() == wire::Manifest::InternalTopic::STORE &&
          std::ranges::count(stage.stores(), topic.name()) > 0)
        stores.add({topic.name(), stage.name(), topic.format()});
    }
  }
  if (!as_json)
    return print(
        fmt::format("Stages:\n{}\nInputs:\n{}\nStores:\n{}", stages.text(), inputs.text(), stores.text()));
  print(json_object({{"stages", Cell::of_json(stages.json())},
                     {"inputs", Cell::of_json(inputs.json())},
                     {"stores", Cell::of_json(stores.json())}}) +
        '\n');
}

}  // namespace

void add_topology(Command& command) {
  const NodeAccess& access = add_node_access(command);
  command.run([&] {
    const Target& target = access.target;
    const detail::ControlState state = detail::Admin{target.log(), target.application}.state();
    try {
      print_told(NodeApi{access, state}.get("topology"), target.json);
    } catch (const Unavailable& error) {
      print_stored(state.manifest, target.json);
      remark(fmt::format("this is from the log alone, without operators, since {}", error.what()));
    }
  });
}

}  // namespace millrace::command
