#pragma once

#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/table_outlet.hpp"
#include "millrace/actors/operators/unary.hpp"
#include "millrace/actors/operators/window_copies.hpp"

namespace millrace::detail {

/// Keeps a table's rows in a store, where they can be queried. The later update wins, whatever its timestamp.
template <class K, class V>
class Materialize final : public KeyedOperator {
 public:
  Materialize(OperatorContext& context, Serde<K> key_serde, Serde<V> serde, WindowsKeptFor kept_for)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        rows_(context.store(), main_space, std::move(serde)),
        windows_(context, kept_for),
        out_(context, rows_) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each_keyed<K, V>(batch, begin, end, key_bytes_, rows_,
                                [this](Item<K, V>& item) { handle(item); });
  }

  void handle(Item<K, V>& item) {
    auto& row = rows_.load(key_bytes_(*item.key));
    windows_.note(item, row);
    row.value = std::move(item.value);
    row.timestamp = item.stamp.timestamp;
    out_.changed(row, item.key, item.stamp.trace);
  }

  void flush() override {
    out_.flush();
    windows_.forget_expired(rows_);
  }
  [[nodiscard]] std::size_t held_bytes() const override { return out_.held_bytes(); }

 private:
  KeyBytes<K> key_bytes_;
  KeyValueSpace<V> rows_;
  WindowCopies windows_;
  TableOutlet<K, V> out_;
};

/// Reads a stream as a table's updates. A table's rows always have keys.
template <class K, class V>
class ToTable final : public Unary<ToTable<K, V>, K, V> {
 public:
  explicit ToTable(OperatorContext& context) : ToTable::Unary(context), out_(context) {}

  void handle(Item<K, V>& item) {
    if (this->has_key(item)) out_.emit(std::move(item));
  }

 private:
  Outlet<K, V> out_;
};

}  // namespace millrace::detail
