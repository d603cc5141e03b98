#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace millrace {

/// Chooses a record's partitions, from 0 to `partitions - 1`. Several make copies; none is an error.
template <class K, class V>
using Partitioner = std::function<std::vector<std::int32_t>(
    const std::optional<K>& key, const std::optional<V>& value, std::int32_t partitions)>;

}  // namespace millrace
