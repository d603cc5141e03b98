#pragma once

#include "millrace/actors/async/async_core.hpp"
#include "millrace/actors/outlet.hpp"
#include "millrace/actors/user_function.hpp"

namespace millrace::detail {

/// `Start` takes `(const std::optional<K>&, const std::optional<V>&, Reply<OutV>)`.
template <class K, class V, class OutV, class Start>
class MapAsync final : public AsyncCore {
 public:
  MapAsync(OperatorContext& context, const AsyncOptions& options, Start start)
      : AsyncCore(context, options), start_(std::move(start)), out_(context) {}

 private:
  void start_call(Batch& batch, std::size_t index, const BasicReply& reply) override {
    const Item<K, V>& item = static_cast<TypedBatch<K, V>&>(batch).items[index];
    start_(item.key, item.value, Reply<OutV>{reply});
  }

  std::size_t emit_results(Batch& batch, std::size_t begin, std::size_t end) override {
    const Item<K, V>* const first = &static_cast<TypedBatch<K, V>&>(batch).items[begin];
    return for_each<K, V>(batch, begin, end, [&](Item<K, V>& item) {
      auto* const value = static_cast<OutV*>(result(static_cast<std::size_t>(&item - first)));
      if (value == nullptr) return out_.emit(std::move(item.key), std::nullopt, item.stamp);
      out_.emit(std::move(item.key), std::move(*value), item.stamp);
    });
  }

  Start start_;
  Outlet<K, OutV> out_;
};

/// Starts a call of `map_async`.
template <class K, class V, class OutV, class F>
struct StartAsync {
  void operator()(const std::optional<K>& key, const std::optional<V>& value, Reply<OutV>&& reply) {
    if (!value && !sees_null_value<F, K, const V&, Reply<OutV>>()) return reply(std::nullopt);
    call(function, key, value, std::move(reply));
  }

  F function;
};

}  // namespace millrace::detail
