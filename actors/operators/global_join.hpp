#pragma once

#include <optional>

#include "millrace/actors/operators/joiner.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/outlet.hpp"
#include "millrace/state/global_rows.hpp"
#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

/// Rethrows the exception in hand as an EnvironmentError about this row.
[[noreturn]] void throw_unreadable_row(const GlobalRows& table, std::string_view key);

/// One operator's cache of a global table's rows, as objects.
template <class R>
class GlobalCache {
 public:
  GlobalCache(std::shared_ptr<const GlobalRows> table, Serde<R> serde)
      : table_(std::move(table)), serde_(std::move(serde)) {}

  /// Call before each batch. It invalidates the rows that `find` returned.
  void refresh() {
    const std::uint64_t version = table_->version;
    if (std::exchange(version_, version) == version) return store_->trim();
    rows_.reset();
    store_.emplace(table_->shard, table_->caches, 0);
    rows_.emplace(*store_, main_space, serde_);
  }

  const std::optional<R>& find(std::string_view key) {
    try {
      return rows_->load(key).value;
    } catch (...) {
      throw_unreadable_row(*table_, key);
    }
  }

 private:
  std::shared_ptr<const GlobalRows> table_;
  Serde<R> serde_;
  std::uint64_t version_ = 0;
  std::optional<Store> store_;
  std::optional<KeyValueSpace<R>> rows_;
};

template <class Mapper, class F>
struct GlobalJoinFunctions {
  Mapper mapper;
  F joiner;
};

/// Joins each record with the row of a global table whose key the mapper gives.
template <JoinKind Kind, class K, class V, class TableK, class R, class Mapper, class F>
class GlobalJoin final : public Operator {
 public:
  using Result = Joined<Kind, F, K, std::optional<V>, R>;

  GlobalJoin(OperatorContext& context, const std::string& table, Serde<TableK> key_serde,
             const Serde<R>& serde, const GlobalJoinFunctions<Mapper, F>& functions)
      : Operator(context),
        key_bytes_(std::move(key_serde)),
        table_(context.global_table(table), serde.on_topic(context.topic_use())),
        mapper_(functions.mapper),
        joiner_(functions.joiner),
        out_(context) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    table_.refresh();
    return for_each<K, V>(batch, begin, end, [this](Item<K, V>& item) { join(item); });
  }

 private:
  void join(Item<K, V>& item) {
    if (!has_value(item)) return;
    const std::optional<TableK> key{call(mapper_, item.key, std::as_const(item.value))};
    if (Kind == JoinKind::inner && !key) return context_.drop(DropReason::null_key);
    emit_joined<Kind>(out_, joiner_, item, key ? table_.find(key_bytes_(*key)) : no_row_);
  }

  KeyBytes<TableK> key_bytes_;
  GlobalCache<R> table_;
  const std::optional<R> no_row_{};
  Mapper mapper_;
  F joiner_;
  Outlet<K, Result> out_;
};

}  // namespace millrace::detail
