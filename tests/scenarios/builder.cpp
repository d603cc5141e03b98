#include "builder.hpp"

#include <stdexcept>
#include <vector>

namespace scenarios {
namespace {

std::vector<Op>& registry() {
  static std::vector<Op> ops;
  return ops;
}

const Op& op_for(const Builder& builder, const Node& node) {
  const Op* general = nullptr;
  for (const Op& op : registry()) {
    if (op.name != node.op) continue;
    if (op.applies == nullptr) {
      general = &op;
    } else if (op.applies(builder, node)) {
      return op;
    }
  }
  if (general == nullptr) throw std::runtime_error("unknown op '" + node.op + "' in node " + node.id);
  return *general;
}

}  // namespace

Area::Area(std::initializer_list<Op> ops) { registry().insert(registry().end(), ops); }

Builder::Builder(const Scenario& scenario) {
  for (const Node& node : scenario.nodes) define(node.id, op_for(*this, node).build(*this, node));
}

const std::any& Builder::built(const Node& node, std::size_t number) const {
  const auto found = number < node.in.size() ? built_.find(node.in[number]) : built_.end();
  if (found == built_.end()) throw std::runtime_error("an input of " + node.id + " is no earlier node");
  return found->second;
}

const TextStream& Builder::stream(const Node& node, std::size_t number) const {
  return input<TextStream>(node, number);
}

const TextTable& Builder::table(const Node& node, std::size_t number) const {
  return input<TextTable>(node, number);
}

millrace::GroupedStream<std::string, std::string> Builder::grouped(const Node& node) const {
  return node.key.empty() ? stream(node).group_by_key() : stream(node).group_by(Selector{node.key});
}

}  // namespace scenarios
