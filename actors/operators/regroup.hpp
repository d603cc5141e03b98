#pragma once

#include "millrace/actors/operators/both.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/keyed_operator.hpp"
#include "millrace/actors/operators/window_copies.hpp"
#include "millrace/actors/outlet.hpp"
#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

/// The value that leaves a group, and the one that enters it.
template <class V>
using Change = Both<V, V>;

/// Turns a table's updates into changes to groups. F makes a row's `Both<GroupKey, Member>`.
template <class K, class V, class GroupKey, class Member, class F>
class Regroup final : public KeyedOperator {
 public:
  using Membership = Both<GroupKey, Member>;

  Regroup(OperatorContext& context, Serde<K> key_serde, const Serde<GroupKey>& group_serde,
          Serde<Member> member_serde, WindowsKeptFor kept_for, F function)
      : KeyedOperator(context),
        key_bytes_(std::move(key_serde)),
        old_group_bytes_(group_serde),
        new_group_bytes_(group_serde),
        serde_{group_serde, std::move(member_serde)},
        rows_(context.store(), main_space, serde_),
        windows_(context, kept_for),
        function_(std::move(function)),
        out_(context) {}

  std::size_t process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) override {
    return for_each_keyed<K, V>(batch, begin, end, key_bytes_, rows_,
                                [this](Item<K, V>& item) { handle(item); });
  }

  void handle(Item<K, V>& update) {
    auto& row = rows_.load(key_bytes_(*update.key));
    windows_.note(update, row);
    std::optional<Membership> before = std::exchange(row.value, membership_of(update));
    const std::optional<Membership>& after = row.value;
    if (!before && !after) return;
    rows_.changed(row);

    Change<Member> change;
    if (before) {
      change.first = std::move(before->second);
      if (!after || old_group_bytes_(*before->first) != new_group_bytes_(*after->first)) {
        out_.emit(std::move(before->first), std::exchange(change, {}), update.stamp);
      }
    }
    if (!after) return;
    change.second = serde_.second.clone(*after->second);
    out_.emit(serde_.first.clone(*after->first), std::move(change), update.stamp);
  }

  void flush() override { windows_.forget_expired(rows_); }

 private:
  std::optional<Membership> membership_of(Item<K, V>& update) {
    if (!update.value) return std::nullopt;
    Membership membership = function_(update);
    if (membership.first && membership.second) return membership;
    context_.drop(membership.first ? DropReason::null_value : DropReason::null_key);
    return std::nullopt;
  }

  KeyBytes<K> key_bytes_;
  KeyBytes<GroupKey> old_group_bytes_;
  KeyBytes<GroupKey> new_group_bytes_;
  BothSerde<GroupKey, Member> serde_;
  KeyValueSpace<Membership> rows_;
  WindowCopies windows_;
  F function_;
  Outlet<GroupKey, Change<Member>> out_;
};

/// A fold of changes, made of a fold that adds a value and one that takes it away.
template <class Add, class Subtract>
struct ChangeFold {
  using Input = Change<typename Add::Input>;

  template <class K, class A>
  void operator()(const std::optional<K>& key, std::optional<Input>&& change, std::optional<A>& so_far) {
    if (change->first && so_far) subtract(key, std::move(change->first), so_far);
    if (change->second) add(key, std::move(change->second), so_far);
  }

  Add add;
  Subtract subtract;
};

}  // namespace millrace::detail
