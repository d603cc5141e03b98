#pragma once

#include <utility>

#include "millrace/actors/operators/folds.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/window_table.hpp"

// A scheme puts a record that has a key into its windows:
//   static constexpr bool takes_null_values;
//   bool add(WindowTable<K, A>& table, Fold& fold, Item<K, V>& item);
// `add` returns false, and leaves the item whole, if any of those windows had closed.
namespace millrace::detail {

template <class Scheme, class... Folds>
struct WindowFunctions {
  Scheme scheme;
  FoldList<Folds...> folds;
};

/// Folds each key's records into windows. Input n has a fold of its own, and sends late records to outlet
/// n + 1.
template <class Scheme, class K, class A, class... Folds>
class WindowAggregate final : public KeyedOperator {
 public:
  WindowAggregate(OperatorContext& context, Serde<K> key_serde, Serde<A> serde, const WindowRules& rules,
                  const WindowFunctions<Scheme, Folds...>& functions)
      : KeyedOperator(context),
        table_(context, std::move(key_serde), std::move(serde), rules),
        folds_(functions.folds),
        scheme_(functions.scheme) {
    std::size_t outlet = 0;
    (add_late_outlet<typename Folds::Input>(++outlet), ...);
  }

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    return folds_.visit(port, [&]<class Fold>(Fold& fold) {
      using V = typename Fold::Input;
      auto* const late = late_.find<K, V>(port + 1);
      return for_each_keyed<K, V>(batch, begin, end, table_.key_bytes(), table_.rows(),
                                  [&](Item<K, V>& item) {
                                    if (!has_key(item) || (!Scheme::takes_null_values && !has_value(item)))
                                      return;
                                    if (scheme_.add(table_, fold, item)) return;
                                    context_.drop(DropReason::late);
                                    if (late != nullptr) late->emit(std::move(item));
                                  });
    });
  }

  void end_tick() override { table_.end_tick(); }
  void flush() override { table_.flush(); }
  [[nodiscard]] std::size_t held_bytes() const override { return table_.held_bytes(); }

 private:
  template <class V>
  void add_late_outlet(std::size_t outlet) {
    if (context_.is_connected(outlet)) late_.add<K, V>(context_, outlet);
  }

  WindowTable<K, A> table_;
  FoldList<Folds...> folds_;
  Scheme scheme_;
  OutletList late_;
};

}  // namespace millrace::detail
