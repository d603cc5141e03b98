#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

/// Milliseconds since the Unix epoch.
using Timestamp = std::int64_t;

/// A record's place in a partition.
using Offset = std::int64_t;

inline constexpr Timestamp no_time = -1;
inline constexpr Timestamp end_of_time = std::numeric_limits<Timestamp>::max();

/// `time + span`, held at the ends of the range instead of overflowing.
constexpr Timestamp shifted(Timestamp time, std::int64_t span) {
  Timestamp sum = 0;
  if (!__builtin_add_overflow(time, span, &sum)) return sum;
  return span > 0 ? end_of_time : std::numeric_limits<Timestamp>::min();
}

struct Header {
  std::string name;
  std::optional<std::string> value;

  bool operator==(const Header&) const = default;
};

/// In the order written. A name may repeat.
using Headers = std::vector<Header>;

/// An absent key or value is Kafka's null, which differs from an empty one.
template <class K, class V>
struct Record {
  std::optional<K> key{};
  std::optional<V> value{};
  Timestamp timestamp = no_time;
  Headers headers{};

  bool operator==(const Record&) const = default;
};

}  // namespace millrace
