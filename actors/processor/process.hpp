#pragma once

#include <concepts>
#include <type_traits>

#include "millrace/actors/processor/context.hpp"

namespace millrace::detail {

template <class Context>
inline constexpr bool fixes_keys = false;
template <class K, class V>
inline constexpr bool fixes_keys<ValueContext<K, V>> = true;

template <class K, class V, class Context>
using ProcessorInput = std::conditional_t<fixes_keys<Context>, FixedKeyRecord<K, V>, Record<K, V>>;

template <class P, class Input, class Context>
concept HasProcess = requires(P& processor, Input&& record, Context& context) {
  processor.process(std::forward<Input>(record), context);
};

/// `Input` is a record, or a reference to one.
template <class P, class Input, class Context>
concept Takes = HasProcess<P, Input, Context> || std::invocable<P&, Input, Context&>;

template <class P, class Context>
concept HasInit = requires(P& processor, Context& context) { processor.init(context); };

template <class P, class K, class Context>
concept HasOnTimer = requires(P& processor, const KeyTimer<K>& timer, Context& context) {
  processor.on_timer(timer, context);
};

template <class P>
concept HasClose = requires(P& processor) { processor.close(); };

/// Runs a user's processor, whose input is of K and V.
template <class P, class K, class V, class Context>
class Process final : public ProcessorCore {
 public:
  /// The serde is for timers only.
  Process(OperatorContext& context, ProcessorSetup given, Serde<K> key_serde, P processor)
      : ProcessorCore(context, std::move(given)),
        key_bytes_(std::move(key_serde)),
        user_context_(*this, context, setup().children.size()),
        processor_(std::move(processor)) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each<K, V>(batch, begin, end, [this](Item<K, V>& item) { handle(item); });
  }

 private:
  using Input = ProcessorInput<K, V, Context>;

  /// Lends the context a key for one call, however that ends.
  struct FixedKey {
    FixedKey(Process& given, const std::optional<K>& key) : process(given) { process.fix_key(&key); }
    ~FixedKey() { process.fix_key(nullptr); }

    Process& process;
  };

  void handle(Item<K, V>& item) {
    const bool needs_key = HasOnTimer<P, K, Context> && item.key;
    take_in_hand(item.stamp.timestamp, needs_key ? NullableBytes{key_bytes_(*item.key)} : std::nullopt);
    Input record{std::move(item.key), std::move(item.value), item.stamp.timestamp};
    if (!item.stamp.trace->headers.empty()) record.headers = decode_headers(item.stamp.trace->headers);
    const FixedKey fixed{*this, record.key};
    if constexpr (Takes<P, Input, Context>) {
      call_process(std::move(record));
    } else {
      call_process(record);
    }
  }

  template <class Given>
  void call_process(Given&& record) {
    if constexpr (HasProcess<P, Given, Context>) {
      processor_.process(std::forward<Given>(record), user_context_);
    } else {
      processor_(std::forward<Given>(record), user_context_);
    }
  }

  void fix_key([[maybe_unused]] const std::optional<K>* key) {
    if constexpr (fixes_keys<Context>) user_context_.key_ = key;
  }

  void call_init() override {
    if constexpr (HasInit<P, Context>) processor_.init(user_context_);
  }

  void call_on_timer(const FiredTimer& timer, TimeKind kind) override {
    if constexpr (HasOnTimer<P, K, Context>) {
      std::optional<K> key;
      if constexpr (fixes_keys<Context>) key = key_bytes_.read(timer.key);
      const FixedKey fixed{*this, key};
      const KeyTimer<K> fired{key_bytes_.read(timer.key), timer.name, kind, timer.due};
      processor_.on_timer(fired, user_context_);
    }
  }

  void call_close() override {
    if constexpr (HasClose<P>) processor_.close();
  }

  KeyBytes<K> key_bytes_;
  Context user_context_;
  P processor_;
};

}  // namespace millrace::detail
