#pragma once

#include <algorithm>

#include "millrace/actors/operators/folds.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/table_outlet.hpp"

namespace millrace::detail {

/// Folds each key's records into a row of a table. It has an input for each fold.
template <class K, class A, class... Folds>
class Aggregate final : public KeyedOperator {
 public:
  Aggregate(OperatorContext& context, Serde<K> key_serde, Serde<A> serde, FoldList<Folds...> folds)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        rows_(context.store(), main_space, std::move(serde)),
        folds_(std::move(folds)),
        out_(context, rows_) {}

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    return folds_.visit(port, [&]<class Fold>(Fold& fold) {
      return for_each_keyed<K, typename Fold::Input>(batch, begin, end, key_bytes_, rows_,
                                                     [&](auto& item) { add(fold, item); });
    });
  }

  void flush() override { out_.flush(); }
  [[nodiscard]] std::size_t held_bytes() const override { return out_.held_bytes(); }

 private:
  template <class Fold, class V>
  void add(Fold& fold, Item<K, V>& item) {
    if (!has_key(item) || !has_value(item)) return;
    if constexpr (requires { fold.subtract; })
      context_.forgo_undo("the row's next change would subtract what was never added");
    auto& row = rows_.load(key_bytes_(*item.key));
    row.timestamp = row.value ? std::max(row.timestamp, item.stamp.timestamp) : item.stamp.timestamp;
    fold(item.key, std::move(item.value), row.value);
    out_.changed(row, item.key, item.stamp.trace);
  }

  KeyBytes<K> key_bytes_;
  KeyValueSpace<A> rows_;
  FoldList<Folds...> folds_;
  TableOutlet<K, A> out_;
};

}  // namespace millrace::detail
