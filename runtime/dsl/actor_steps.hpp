#pragma once

#include <caf/actor_system.hpp>

#include "millrace/actors/custom/actor_types.hpp"
#include "millrace/runtime/dsl/processors.hpp"

namespace millrace {
namespace detail {

/// Makes a class of a function-based actor.
template <class Self>
class FunctionActor final : public Self {
 public:
  FunctionActor(caf::actor_config& config, std::function<caf::behavior(Self*)> function)
      : Self(config), function_(std::move(function)) {}

  caf::behavior make_behavior() override { return function_(this); }

 private:
  std::function<caf::behavior(Self*)> function_;
};

template <class Self, class K, class V>
constexpr bool check_actor() {
  constexpr bool is_guest = std::derived_from<Self, Guest>;
  static_assert(is_guest,
                "the actor must be, or derive from, a millrace::RecordActor or millrace::BatchActor");
  if constexpr (is_guest) {
    constexpr bool fits = std::same_as<typename Self::Key, K> && std::same_as<typename Self::Value, V>;
    static_assert(fits, "the actor's first two types must be the stream's key and value types");
    return fits;
  }
  return false;
}

template <class Class, class K, class V, class... Arguments>
auto add_actor(const Stream<K, V>& input, const ActorOptions& options, Arguments... arguments) {
  check_wait("an actor's timeout", options.timeout, std::chrono::milliseconds{1});
  ProcessorArguments name_and_stores;
  name_and_stores.add(options.name);
  for (const StoreHandle<void>& store : options.stores) name_and_stores.add(store);

  ActorDefinition actor{options, [... arguments = std::move(arguments)](caf::actor_system& system) {
                          return system.spawn<Class>(arguments...);
                        }};
  const ProcessorNode node{input.get_handle(),
                           {.kind = "actor",
                            .change = RecordChange::key_and_value,
                            .timer_key_type = options.timers ? &serde_type<K> : nullptr,
                            .is_async = true},
                           name_and_stores,
                           {OperatorType<typename Class::Step>{}, std::move(actor)}};
  return Stream<typename Class::OutputKey, typename Class::OutputValue>{node.get_output()};
}

}  // namespace detail

template <class K, class V>
template <class Behavior, class Self, class... Parameters, class... Arguments>
auto Stream<K, V>::actor(Behavior (*function)(Self*, Parameters...), const ActorOptions& options,
                         Arguments... arguments) const {
  constexpr bool fits = std::is_invocable_r_v<caf::behavior, decltype(function), Self*, const Arguments&...>;
  static_assert(fits, "the actor's function must take `self` and the arguments, and return a caf::behavior");
  if constexpr (fits && detail::check_actor<Self, K, V>()) {
    const std::function<caf::behavior(Self*)> bound =
        [function, ... arguments = std::move(arguments)](Self* self) { return function(self, arguments...); };
    return detail::add_actor<detail::FunctionActor<Self>>(*this, options, bound);
  } else {
    return *this;
  }
}

template <class K, class V>
template <class Class, class... Arguments>
auto Stream<K, V>::actor(const ActorOptions& options, Arguments... arguments) const {
  constexpr bool fits = std::constructible_from<Class, caf::actor_config&, const Arguments&...>;
  static_assert(fits, "the actor's constructor must take a caf::actor_config& and then the arguments");
  if constexpr (fits && detail::check_actor<Class, K, V>()) {
    return detail::add_actor<Class>(*this, options, std::move(arguments)...);
  } else {
    return *this;
  }
}

}  // namespace millrace
