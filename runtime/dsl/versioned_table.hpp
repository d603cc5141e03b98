#pragma once

#include <chrono>
#include <string>

#include "millrace/actors/operators/versioned.hpp"
#include "millrace/runtime/dsl/table.hpp"

namespace millrace {
namespace detail {

OutputHandle add_versioned_table(const OutputHandle& table, std::chrono::milliseconds history,
                                 const StoreArguments& store,
                                 const OperatorSupplier<AnySerde, AnySerde, std::int64_t>& supplier);

}  // namespace detail

template <class K, class V>
Table<K, V> Table<K, V>::versioned(std::chrono::milliseconds history, const std::string& name,
                                   const StoreOptions<K, V>& options) const {
  return Table{detail::add_versioned_table(handle_, history, {name, options},
                                           detail::OperatorType<detail::VersionedTable<K, V>>{}),
               history.count()};
}

}  // namespace millrace
