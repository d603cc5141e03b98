#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "millrace/actors/operators/both.hpp"
#include "millrace/actors/operators/expiry_rounds.hpp"
#include "millrace/actors/operators/joiner.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/subscriptions.hpp"
#include "millrace/actors/operators/window_copies.hpp"

// A foreign-key join is three operators:
//
//   left table -> Subscribe --------------- rows ----------------> Resolve -> result
//                     +-- requests, by foreign key --> Respond - replies, by left key --+
//                                       right table ----+
//
// Each left update asks for a fresh reply. The replies for one foreign key come in order, and those for any
// other than the row's current one are discarded, so the last result is right however the topics interleave.
//
// A left window that expires is a request without its flag, a reply without its foreign key, and a row with
// only its foreign key, or null if it has none and so sends no request.
namespace millrace::detail {

/// The bytes of a left key, and whether it subscribes or cancels.
using Request = Both<std::string, bool>;

/// The bytes of a foreign key, and a left row that has it or the right row that it names.
template <class V>
using WithForeignKey = Both<std::string, V>;

/// The outlet of Subscribe for its requests.
inline constexpr std::size_t requests_outlet = 1;

/// Keeps each left row's foreign key. F makes it, or a null.
template <class K, class L, class ForeignKey, class F>
class Subscribe final : public KeyedOperator {
 public:
  Subscribe(OperatorContext& context, Serde<K> key_serde, Serde<ForeignKey> foreign_serde,
            WindowsKeptFor kept_for, F function)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        foreign_bytes_(std::move(foreign_serde)),
        foreign_keys_(context.store(), main_space, DefaultSerde<std::string>{}),
        windows_(context, kept_for),
        function_(std::move(function)),
        rows_(context),
        requests_(context, requests_outlet) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each_keyed<K, L>(batch, begin, end, key_bytes_, foreign_keys_,
                                [this](Item<K, L>& item) { handle(item); });
  }

  void handle(Item<K, L>& update) {
    auto& known = foreign_keys_.load(key_bytes_(*update.key));
    windows_.note(update, known);
    std::optional<ForeignKey> foreign_key;
    if (update.value) foreign_key = call(function_, update.key, std::as_const(update.value));
    WithForeignKey<L> row{.second = std::move(update.value)};
    if (foreign_key) row.first = foreign_bytes_(*foreign_key);

    if (known.value != row.first) {
      if (known.value) request(foreign_bytes_.read(*known.value), known.key(), false, update.stamp);
      known.value = row.first;
      foreign_keys_.changed(known);
    }
    if (foreign_key) request(std::move(*foreign_key), known.key(), true, update.stamp);
    rows_.emit(std::move(update.key), std::move(row), update.stamp);
  }

  void flush() override {
    while (const std::optional<std::string> key = windows_.next_expired()) {
      const Stamp stamp{windows_.now(), context_.blameless()};
      std::optional<WithForeignKey<L>> row;
      if (const auto& known = foreign_keys_.load(*key); known.value) {
        request(foreign_bytes_.read(*known.value), *key, std::nullopt, stamp);
        row = WithForeignKey<L>{.first = known.value};
        WindowCopies::forget(foreign_keys_, *key);
      }
      rows_.emit(key_bytes_.read(*key), std::move(row), stamp);
    }
  }

 private:
  void request(ForeignKey&& foreign_key, std::string_view key, std::optional<bool> subscribes, Stamp stamp) {
    requests_.emit(std::move(foreign_key), Request{std::string{key}, subscribes}, stamp);
  }

  KeyBytes<K> key_bytes_;
  KeyBytes<ForeignKey> foreign_bytes_;
  KeyValueSpace<std::string> foreign_keys_;
  WindowCopies windows_;
  F function_;
  Outlet<K, WithForeignKey<L>> rows_;
  Outlet<ForeignKey, Request> requests_;
};

/// Keeps the right table, from port 0, and the subscriptions to its rows, from port 1. It replies to a
/// subscription at once, and again whenever the row changes.
template <class K, class ForeignKey, class R>
class Respond final : public KeyedOperator {
 public:
  Respond(OperatorContext& context, Serde<K> key_serde, Serde<ForeignKey> foreign_serde, Serde<R> serde,
          WindowsKeptFor kept_for)
      : KeyedOperator(context),
        key_serde_(std::move(key_serde)),
        foreign_bytes_(std::move(foreign_serde)),
        rows_(context.store(), main_space, std::move(serde)),
        subscriptions_(context.store(), main_space + 1),
        windows_(context, kept_for, main_space + 3, requests_may_lag),
        out_(context) {}

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    if (port == 0) {
      return for_each_keyed<ForeignKey, R>(batch, begin, end, foreign_bytes_, rows_,
                                           [this](auto& item) { update(item); });
    }
    return for_each_keyed<ForeignKey, Request>(batch, begin, end, foreign_bytes_, rows_,
                                               [this](auto& item) { request(item); });
  }

  void flush() override { windows_.forget_expired(rows_); }

 private:
  using Entry = typename KeyValueSpace<R>::Entry;

  /// The watermark keeps a right window for requests that are on their way. This keeps it for left rows that
  /// are written after it has expired.
  static constexpr std::chrono::hours requests_may_lag{24};

  void update(Item<ForeignKey, R>& item) {
    Entry& row = rows_.load(foreign_bytes_(*item.key));
    windows_.note(item, row);
    if (!row.value && !item.value) return;
    row.value = std::move(item.value);
    row.timestamp = item.stamp.timestamp;
    rows_.changed(row);
    subscriptions_.for_each_subscriber(row.key(), [&](std::string_view key) { reply(key, row, item.stamp); });
  }

  void request(const Item<ForeignKey, Request>& item) {
    const std::string_view foreign_key = foreign_bytes_(*item.key);
    const auto& [key, subscribes] = *item.value;
    subscriptions_.set(foreign_key, *key, subscribes.value_or(false));
    if (!subscribes) return out_.emit(key_serde_.read(*key), WithForeignKey<R>{}, item.stamp);
    if (*subscribes) reply(*key, rows_.load(foreign_key), item.stamp);
  }

  void reply(std::string_view key, const Entry& row, Stamp stamp) {
    WithForeignKey<R> reply{.first = std::string{row.key()}};
    if (row.value) {
      reply.second = rows_.serde().clone(*row.value);
      stamp.timestamp = std::max(stamp.timestamp, row.timestamp);
    }
    out_.emit(key_serde_.read(key), std::move(reply), stamp);
  }

  Serde<K> key_serde_;
  KeyBytes<ForeignKey> foreign_bytes_;
  KeyValueSpace<R> rows_;
  Subscriptions subscriptions_;
  WindowCopies windows_;
  Outlet<K, WithForeignKey<R>> out_;
};

/// Keeps the left rows, from port 0, and joins them with the replies, from port 1.
template <JoinKind Kind, class K, class L, class R, class F>
class Resolve final : public KeyedOperator {
 public:
  using Result = Joined<Kind, F, K, const std::optional<L>&, R>;

  Resolve(OperatorContext& context, Serde<K> key_serde, Serde<WithForeignKey<L>> serde, F joiner)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        rows_(context.store(), main_space, std::move(serde)),
        results_(context.store(), main_space + 1, DefaultSerde<bool>{}),
        expiries_(context.store(), main_space + 2),
        joiner_(std::move(joiner)),
        out_(context) {}

  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) override {
    if (port == 0) {
      return for_each_keyed<K, WithForeignKey<L>>(batch, begin, end, key_bytes_, rows_,
                                                  [this](auto& item) { update(item); });
    }
    return for_each_keyed<K, WithForeignKey<R>>(batch, begin, end, key_bytes_, rows_,
                                                [this](auto& item) { resolve(item); });
  }

 private:
  using Entry = typename KeyValueSpace<WithForeignKey<L>>::Entry;

  void update(Item<K, WithForeignKey<L>>& item) {
    Entry& row = rows_.load(key_bytes_(*item.key));
    if (!item.value || (item.value->first && !item.value->second))
      return forget_if(expiries_.expire(row.key(), item.value.has_value()), row.key());
    if constexpr (is_windowed<K>) expiries_.revive(row.key());
    row.value = item.value->second ? std::move(item.value) : std::nullopt;
    row.timestamp = item.stamp.timestamp;
    rows_.changed(row);
    // No reply will come for a row that is deleted or has no foreign key.
    if (!row.value || !row.value->first) emit(item.key, row, no_row_, item.stamp);
  }

  void resolve(Item<K, WithForeignKey<R>>& reply) {
    const Entry& row = rows_.load(key_bytes_(*reply.key));
    if (!reply.value->first) return forget_if(expiries_.end_round(row.key()), row.key());
    if (!row.value || row.value->first != reply.value->first) return;
    emit(reply.key, row, reply.value->second,
         {std::max(row.timestamp, reply.stamp.timestamp), reply.stamp.trace});
  }

  void forget_if(bool is_due, std::string_view key) {
    if (!is_due) return;
    WindowCopies::forget(rows_, key);
    WindowCopies::forget(results_, key);
  }

  void emit(std::optional<K>& key, const Entry& row, const std::optional<R>& right, Stamp stamp) {
    std::optional<Result> result;
    if (row.value && (Kind == JoinKind::left || right)) {
      result = std::optional<Result>{call_joiner<Kind>(joiner_, key, row.value->second, right)};
    }
    auto& sent = results_.load(row.key());
    if (sent.value.has_value() != result.has_value()) {
      sent.value = result ? std::optional{true} : std::nullopt;
      results_.changed(sent);
    } else if (!result) {
      return;
    }
    out_.emit(std::move(key), std::move(result), stamp);
  }

  KeyBytes<K> key_bytes_;
  KeyValueSpace<WithForeignKey<L>> rows_;
  /// The keys that the result has a row for. Only they are ever deleted from it.
  KeyValueSpace<bool> results_;
  ExpiryRounds expiries_;
  const std::optional<R> no_row_{};
  F joiner_;
  Outlet<K, Result> out_;
};

}  // namespace millrace::detail
