#pragma once

#include <algorithm>
#include <deque>
#include <memory>

#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/outlet.hpp"

namespace millrace::detail {

struct KeyedPartial {
  std::string key_bytes;
};

/// Finds partial aggregates, which must stay where they are, by their keys' bytes.
class PartialIndex {
 public:
  PartialIndex();
  ~PartialIndex();

  [[nodiscard]] KeyedPartial* find(std::string_view key) const;
  void add(KeyedPartial& partial);
  void clear();

  void prefetch(std::span<const std::string_view> keys) const;
  [[nodiscard]] bool is_worth_prefetching() const;

 private:
  struct Table;

  std::unique_ptr<Table> table_;
};

/// Ahead of a repartition, folds each key's records of an epoch into one partial aggregate. Where updates may
/// not be coalesced, each record becomes a partial aggregate of its own, so the topic's format is the same.
template <class K, class A, class Fold>
class Combine final : public KeyedOperator {
 public:
  Combine(OperatorContext& context, Serde<K> key_serde, Fold fold)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        fold_(std::move(fold)),
        out_(context),
        coalesces_(context.may_coalesce()) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each_keyed<K, typename Fold::Input>(batch, begin, end, key_bytes_, index_,
                                                   [this](auto& item) { add(item); });
  }

  void add(Item<K, typename Fold::Input>& item) {
    if (!has_key(item) || !has_value(item)) return;
    if (!coalesces_) return send_alone(item);
    const std::string_view bytes = key_bytes_(*item.key);
    if (context_.is_too_long_to_hold(bytes)) return send_alone(item);
    Partial& partial = partial_for(item.key, bytes);
    fold_(partial.key, std::move(item.value), partial.value);
    partial.timestamp = std::max(partial.timestamp, item.stamp.timestamp);
    partial.provenance.take_from(*item.stamp.trace);
  }

  void flush() override {
    for (Partial& partial : partials_) {
      out_.emit(std::move(partial.key), std::move(partial.value),
                {partial.timestamp, context_.trace_for(partial.provenance)});
    }
    partials_.clear();
    index_.clear();
  }

  [[nodiscard]] std::size_t held_bytes() const override { return partials_.size() * bytes_per_partial; }

 private:
  static constexpr std::size_t bytes_per_partial = 48;

  struct Partial : KeyedPartial {
    std::optional<A> value;
    Timestamp timestamp = no_time;
    Provenance provenance;
    std::optional<K> key;
  };

  void send_alone(Item<K, typename Fold::Input>& item) {
    std::optional<A> alone;
    fold_(item.key, std::move(item.value), alone);
    out_.emit(std::move(item.key), std::move(alone), item.stamp);
  }

  Partial& partial_for(std::optional<K>& key, std::string_view bytes) {
    if (KeyedPartial* known = index_.find(bytes)) return static_cast<Partial&>(*known);
    Partial& partial = partials_.emplace_back();
    partial.key_bytes = bytes;
    partial.key = std::move(key);
    index_.add(partial);
    return partial;
  }

  KeyBytes<K> key_bytes_;
  Fold fold_;
  Outlet<K, A> out_;
  bool coalesces_;
  PartialIndex index_;
  std::deque<Partial> partials_;
};

}  // namespace millrace::detail
