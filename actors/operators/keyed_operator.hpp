#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

#include "millrace/actors/operator.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/proto/prefetch.hpp"

namespace millrace::detail {

/// The shell of an operator that looks each record's key up in a table.
class KeyedOperator : public Operator {
 protected:
  explicit KeyedOperator(OperatorContext& context);
  ~KeyedOperator() override;

  /// `for_each`, with the rows of the batch's next items prefetched: the cache misses then overlap.
  template <class K, class V, class Table, class Handle>
  std::size_t for_each_keyed(Batch& batch, std::size_t begin, std::size_t end, const KeyBytes<K>& key_bytes,
                             const Table& table, Handle handle) {
    const auto& items = static_cast<TypedBatch<K, V>&>(batch).items;
    const bool prefetches = items.size() > prefetch_keys && key_bytes.is_cheap();
    do {
      // By place in the batch, since a merge of inputs may hand over one item at a time.
      if (prefetches && begin % prefetch_keys == 0 && table.is_worth_prefetching()) {
        const std::size_t coming = begin + (prefetch_stages * prefetch_keys);
        for (std::size_t first = begin == 0 ? 0 : coming; first <= coming; first += prefetch_keys)
          table.prefetch(get_keys(items, first, key_bytes));
      }
      const std::size_t stop = std::min(end, begin - (begin % prefetch_keys) + prefetch_keys);
      begin = for_each<K, V>(batch, begin, stop, handle);
    } while (begin < end && !context_.blocked);
    return begin;
  }

 private:
  /// The bytes of up to `prefetch_keys` keys from index `first` on, valid until the next call.
  template <class K, class V>
  std::span<const std::string_view> get_keys(const ItemArray<Item<K, V>>& items, std::size_t first,
                                             const KeyBytes<K>& key_bytes) {
    const std::size_t count = std::min(items.size() - std::min(first, items.size()), prefetch_keys);
    for (std::size_t i = 0; i < count; ++i) {
      const std::optional<K>& key = items[first + i].key;
      keys_[i] = key ? key_bytes(*key, scratch_[i]) : std::string_view{};
    }
    return {keys_.data(), count};
  }

  std::array<std::string_view, prefetch_keys> keys_;
  std::array<std::string, prefetch_keys> scratch_;
};

}  // namespace millrace::detail
