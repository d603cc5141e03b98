#pragma once

#include <vector>

#include "millrace/actors/outlet.hpp"
#include "millrace/proto/prefetch.hpp"
#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

/// Sends on the changes to a table's rows: each at once or, where the plan allows, only each key's last in an
/// epoch. It uses the entries' marks. It sends a copy of a row, or else the `optional<Shown>` that
/// `Show(key, row)` makes.
template <class K, class V, class Shown = V, class Show = std::nullptr_t>
class TableOutlet {
 public:
  using Entry = typename KeyValueSpace<V>::Entry;

  TableOutlet(OperatorContext& context, KeyValueSpace<V>& rows, Show show = {})
      : context_(context),
        rows_(rows),
        show_(std::move(show)),
        out_(context),
        connected_(context.is_connected(0)),
        coalesces_(context.may_coalesce()) {}

  /// The entry has its new value and timestamp, which this stores. It may move from the key.
  void changed(Entry& entry, std::optional<K>& key, const Trace* trace) {
    rows_.changed(entry);
    if (!connected_) return;
    if (!coalesces_ || context_.is_too_long_to_hold(entry.key())) return emit(entry, std::move(key), trace);
    if (entry.mark == 0) {
      held_.push_back({&entry, std::move(key), {}});
      entry.mark = static_cast<std::uint32_t>(held_.size());
    }
    held_[entry.mark - 1].provenance.take_from(*trace);
  }

  void flush() {
    for (std::size_t index = 0; Held& held : held_) {
      prefetch_start(item_ahead(held_, index, 2).entry);
      prefetch_contents(item_ahead(held_, index++).entry->value);
      held.entry->mark = 0;
      emit(*held.entry, std::move(held.key), context_.trace_for(held.provenance));
    }
    held_.clear();
  }

  /// What the held updates will add to the epoch, beyond their own bytes.
  [[nodiscard]] std::size_t held_bytes() const { return held_.size() * sizeof(Held); }

 private:
  struct Held {
    Entry* entry;
    std::optional<K> key;
    Provenance provenance;
  };

  void emit(const Entry& entry, std::optional<K>&& key, const Trace* trace) {
    if (!entry.value) return out_.emit(std::move(key), std::nullopt, {entry.timestamp, trace});
    if constexpr (std::is_null_pointer_v<Show>) {
      out_.emit(std::move(key), rows_.serde().clone(*entry.value), {entry.timestamp, trace});
    } else {
      context_.current = trace;
      out_.emit(std::move(key), show_(key, *entry.value), {entry.timestamp, trace});
    }
  }

  OperatorContext& context_;
  KeyValueSpace<V>& rows_;
  Show show_;
  Outlet<K, Shown> out_;
  bool connected_;
  bool coalesces_;
  std::vector<Held> held_;
};

}  // namespace millrace::detail
