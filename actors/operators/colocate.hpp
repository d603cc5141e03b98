#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <utility>
#include "millrace/actors/operators/key_partitioner.hpp"
#include "millrace/actors/operators/unary.hpp"
#include "millrace/proto/any_serde.hpp"

namespace millrace::detail {

/// The outlet of Colocate for the records that belong to another partition.
inline constexpr std::size_t unaligned_outlet = 1;

/// Separates the records whose producer chose another partition for their key than a repartition would.
template <class K, class V>
class Colocate final : public Unary<Colocate<K, V>, K, V> {
 public:
  Colocate(OperatorContext& context, AnySerde key_serde)
      : Colocate::Unary(context),
        key_serde_(std::move(key_serde)),
        partitioner_(context),
        partition_(context.partition()),
        is_only_partition_(context.placement().partition_count == 1),
        aligned_(context),
        unaligned_(context, unaligned_outlet) {}

  void handle(Item<K, V>& item) {
    const bool is_aligned =
        is_only_partition_ || !item.key ||
        partitioner_.get_partition(key_serde_.view_value(*item.key, scratch_), 0) == partition_;
    (is_aligned ? aligned_ : unaligned_).emit(std::move(item));
  }

 private:
  AnySerde key_serde_;
  KeyPartitioner partitioner_;
  std::int32_t partition_;
  bool is_only_partition_;
  std::string scratch_;
  Outlet<K, V> aligned_;
  Outlet<K, V> unaligned_;
};

}  // namespace millrace::detail
