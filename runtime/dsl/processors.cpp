#include "millrace/runtime/dsl/processors.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

ProcessorArguments::ProcessorArguments() = default;
ProcessorArguments::~ProcessorArguments() = default;

void ProcessorArguments::add(std::string name) { name_ = std::move(name); }

void ProcessorArguments::add_store(const std::shared_ptr<const StoreDeclaration>& store) {
  stores_.push_back(store);
}

struct ProcessorNode::State {
  [[nodiscard]] OperatorFactory bind_factory() const {
    return [factory = factory, setup = setup, keys = timer_keys](OperatorContext& context) {
      return factory(context, setup, keys);
    };
  }

  ProcessorSupplier::Factory factory;
  ProcessorSetup setup{};
  /// Empty unless the processor has key timers.
  AnySerde timer_keys{};
  OutputHandle output{};
};

ProcessorNode::ProcessorNode(const OutputHandle& input, const ProcessorTraits& traits,
                             const ProcessorArguments& arguments, const ProcessorSupplier& supplier)
    : state_(std::make_shared<State>(supplier.make_factory())) {
  const std::string& name = arguments.get_name();
  ProcessorSetup& setup = state_->setup;
  setup.stores = arguments.get_stores();
  setup.has_on_timer = traits.timer_key_type != nullptr;
  if (setup.has_on_timer) state_->timer_keys = traits.timer_key_type->resolve(traits.kind, input.key_serde);

  NodeSpec node{.kind = traits.kind,
                .name = name,
                .needs_every_update = true,
                .clocked = true,
                .reads_stream_time = true,
                .answers_later = traits.is_async};
  for (const auto& store : setup.stores) {
    if (store->graph.lock() != input.graph) {
      throw SetupError(fmt::format("the store '{}' belongs to another topology", store->name));
    }
    if (!std::ranges::contains(node.stores, store->name)) node.stores.push_back(store->name);
  }
  node.by_key = !node.stores.empty() || setup.has_on_timer;
  const std::string name_prefix = node.stores.empty() ? input.name_prefix : node.stores.front();

  if (traits.has_init || setup.has_on_timer) {
    setup.own_store = Graph::stable_name({}, name.empty() ? name_prefix : name, "timers");
    input.graph->add_store(
        {.name = setup.own_store,
         .format = setup.has_on_timer ? "timers by " + state_->timer_keys.format() : "punctuators"});
    node.stores.push_back(setup.own_store);
  }
  node.make = state_->bind_factory();
  state_->output = add_operator(input, std::move(node), traits.change);
  state_->output.name_prefix = name_prefix;
}

const OutputHandle& ProcessorNode::get_output() const { return state_->output; }

OutputHandle ProcessorNode::get_child(const std::string& name) const {
  std::vector<std::string>& children = state_->setup.children;
  OutputHandle child = state_->output;
  child.link.outlet = static_cast<std::size_t>(std::ranges::find(children, name) - children.begin()) + 1;
  if (child.link.outlet > children.size()) {
    children.push_back(name);
    child.graph->node(child.link.node).make = state_->bind_factory();
  }
  return child;
}

}  // namespace millrace::detail
