#pragma once

#include "millrace/actors/custom/typed_step.hpp"
#include "millrace/actors/user_function.hpp"

namespace millrace {
namespace detail {

template <class K, class V, class OutK, class OutV, bool TakesBatches>
class TypedGuest : public Guest {
 public:
  using Key = K;
  using Value = V;
  using OutputKey = OutK;
  using OutputValue = OutV;
  using Step = TypedActorStep<K, V, OutK, OutV, TakesBatches>;
  /// The message in which its records come.
  using Input = std::conditional_t<TakesBatches, Records<K, V>, Record<K, V>>;

  static_assert(std::same_as<Owned<OutK>, OutK> && std::same_as<Owned<OutV>, OutV>,
                "an actor's output types must own their data and be no std::optional");

  explicit TypedGuest(caf::actor_config& config) : Guest(config) {}

  /// A `caf::behavior` that does not compile unless one of its handlers takes the input.
  template <class... Handlers>
  static caf::behavior handlers(Handlers... all) {
    static_assert((std::invocable<Handlers&, Input&> || ...),
                  "one handler must take the actor's input: Record<K, V>, or for a BatchActor Records<K, V>");
    return {std::move(all)...};
  }

  /// With the timestamp and headers of the record in hand, or the timer's time. Throws Error outside a turn.
  void emit(std::optional<OutK> key, std::optional<OutV> value) {
    step().emit(std::move(key), std::move(value));
  }

  /// With the record's own headers and, unless it has none, its own timestamp.
  void emit(Record<OutK, OutV> record) { step().emit(std::move(record)); }

 protected:
  [[nodiscard]] Step& step() const { return static_cast<Step&>(step_in_turn()); }
};

}  // namespace detail

/// An event-based actor that is sent each record as a `Record<K, V>`, and emits keys and values of OutK and
/// OutV. Only `Stream::actor` can spawn it, and only its own handlers may call it.
///
/// Each record is a turn, in which the actor may emit and use its stores. The turn ends when the handler has
/// returned, its response promise, if it made one, is delivered, and the actor's own requests are answered.
template <class K, class V, class OutK, class OutV>
class RecordActor : public detail::TypedGuest<K, V, OutK, OutV, false> {
 public:
  static_assert(detail::is_copyable<K>() && detail::is_copyable<V>(),
                "CAF's messages must be copyable: use a BatchActor for values that can only be moved");

  explicit RecordActor(caf::actor_config& config) : RecordActor::TypedGuest(config) {}
};

/// Likewise, but a turn is for a whole batch, which comes as `Records<K, V>`. Its first record is in hand.
template <class K, class V, class OutK, class OutV>
class BatchActor : public detail::TypedGuest<K, V, OutK, OutV, true> {
 public:
  explicit BatchActor(caf::actor_config& config) : BatchActor::TypedGuest(config) {}

  using BatchActor::TypedGuest::emit;
  using detail::Guest::task;

  /// A result of one of the batch's records, with its timestamp and headers. Results leave in the order of
  /// their records, whatever the order of these calls.
  template <std::convertible_to<std::optional<OutK>> NewKey = OutK,
            std::convertible_to<std::optional<OutV>> NewValue = OutV>
  void emit(const BatchRecord<K, V>& cause, NewKey&& key, NewValue&& value) {
    this->step().emit_for(cause, std::forward<NewKey>(key), std::forward<NewValue>(value));
  }

  /// Takes one of the batch's records in hand: timers are for its key, and a failure is reported against it.
  ActorContext& task(const BatchRecord<K, V>& record) {
    this->step().turn_to(record);
    return task();
  }
};

}  // namespace millrace
