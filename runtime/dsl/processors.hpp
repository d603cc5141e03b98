#pragma once

#include <memory>
#include <string>
#include <vector>

#include "millrace/actors/processor/process.hpp"
#include "millrace/runtime/dsl/table.hpp"

namespace millrace {
namespace detail {

/// The name and the stores that follow a processor among the arguments of `process`.
class ProcessorArguments {
 public:
  ProcessorArguments();
  ProcessorArguments(const ProcessorArguments&) = delete;
  ProcessorArguments& operator=(const ProcessorArguments&) = delete;
  ~ProcessorArguments();

  void add(std::string name);
  template <class View>
  void add(const StoreHandle<View>& store) {
    add_store(store.declaration());
  }

  [[nodiscard]] const std::string& get_name() const { return name_; }
  [[nodiscard]] const auto& get_stores() const { return stores_; }

 private:
  void add_store(const std::shared_ptr<const StoreDeclaration>& store);

  std::string name_;
  std::vector<std::shared_ptr<const StoreDeclaration>> stores_;
};

/// What a processor's or an actor's class determines about its node in the graph.
struct ProcessorTraits {
  const char* kind;
  RecordChange change;
  bool has_init = false;
  /// The type of the input's keys if it has key timers, and otherwise null.
  const SerdeType* timer_key_type = nullptr;
  /// The value of `NodeSpec::answers_later`.
  bool is_async = false;
};

/// The parameters are the processor's setup and, if it has key timers, the serde of the input's keys.
using ProcessorSupplier = OperatorSupplier<ProcessorSetup, AnySerde>;

/// A processor's node in a graph, which can gain named children.
class ProcessorNode {
 public:
  /// Adds the operator, and its own store if it has `init` or timers. Throws SetupError for a store of
  /// another topology.
  ProcessorNode(const OutputHandle& input, const ProcessorTraits& traits, const ProcessorArguments& arguments,
                const ProcessorSupplier& supplier);

  /// The outlet for the records that go to all children.
  [[nodiscard]] const OutputHandle& get_output() const;

  /// The outlet of the child `name`, which is added if it is new.
  [[nodiscard]] OutputHandle get_child(const std::string& name) const;

 private:
  struct State;

  std::shared_ptr<State> state_;
};

}  // namespace detail

/// The output of a processor: the records that it forwards to all its children.
template <class K, class V>
class ProcessedStream : public Stream<K, V> {
 public:
  explicit ProcessedStream(detail::ProcessorNode node)
      : Stream<K, V>(node.get_output()), node_(std::move(node)) {}

  /// Those records, and the ones that it forwards to this name.
  [[nodiscard]] Stream<K, V> child(const std::string& name) const {
    return Stream<K, V>{node_.get_child(name)};
  }

 private:
  detail::ProcessorNode node_;
};

namespace detail {

template <class P, class K, class V, class Context>
constexpr bool check_processor() {
  using Input = ProcessorInput<K, V, Context>;
  constexpr bool takes = Takes<P, Input, Context> || Takes<P, Input&, Context>;
  static_assert(
      takes,
      "a processor, or its process(), must take (Record<K, V>, ProcessorContext<OutK, OutV>&) or, for "
      "process_values, (FixedKeyRecord<K, V>, ValueContext<K, OutV>&)");
  static_assert(std::copy_constructible<P>, "a processor must be copyable, since each task gets its own");
  // A hook with the wrong parameters would otherwise never be called.
  static_assert(HasInit<P, Context> || !requires { &P::init; }, "init must take the processor's context");
  static_assert(
      HasOnTimer<P, K, Context> || !requires { &P::on_timer; },
      "on_timer must take (const KeyTimer<K>&, the processor's context)");
  static_assert(HasClose<P> || !requires { &P::close; }, "close must take no arguments");
  return takes && std::copy_constructible<P>;
}

template <class OutK, class OutV, class Context, class K, class V, class P, class... Given>
ProcessedStream<OutK, OutV> add_processor(const Stream<K, V>& input, P processor, const Given&... given) {
  static_assert(std::same_as<Owned<OutK>, OutK> && std::same_as<Owned<OutV>, OutV>,
                "a processor's output types must own their data and be no std::optional");
  if constexpr (check_processor<P, K, V, Context>()) {
    ProcessorArguments arguments;
    (arguments.add(given), ...);
    ProcessorTraits traits{.kind = fixes_keys<Context> ? "process_values" : "process",
                           .change = fixes_keys<Context> ? RecordChange::value : RecordChange::key_and_value,
                           .has_init = HasInit<P, Context>};
    if constexpr (HasOnTimer<P, K, Context>) traits.timer_key_type = &serde_type<K>;
    return ProcessedStream<OutK, OutV>{
        ProcessorNode{input.get_handle(),
                      traits,
                      arguments,
                      {OperatorType<Process<P, K, V, Context>>{}, std::move(processor)}}};
  } else {
    throw SetupError("unreachable: check_processor has failed a static assertion");
  }
}

}  // namespace detail

template <class K, class V>
template <class OutK, class OutV, class Processor, class... NameAndStores>
auto Stream<K, V>::process(Processor processor, const NameAndStores&... given) const {
  return detail::add_processor<OutK, OutV, ProcessorContext<OutK, OutV>>(*this, std::move(processor),
                                                                         given...);
}

template <class K, class V>
template <class OutV, class Processor, class... NameAndStores>
auto Stream<K, V>::process_values(Processor processor, const NameAndStores&... given) const {
  return detail::add_processor<K, OutV, ValueContext<K, OutV>>(*this, std::move(processor), given...);
}

template <class K, class V>
template <class OutV, class Processor, class... NameAndStores>
Table<K, OutV> Table<K, V>::process_values(Processor processor, const NameAndStores&... given) const {
  return Table<K, OutV>{
      to_stream().template process_values<OutV>(std::move(processor), given...).get_handle()};
}

}  // namespace millrace
