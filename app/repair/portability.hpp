#pragma once

#include <optional>
#include <string>

#include "millrace/runtime/dsl/plan.hpp"

// What a plan's stores and repartitions have in common with those of Kafka Streams.
namespace millrace::detail {

/// Which of our partitions a record of theirs belongs in.
enum class Placing : std::uint8_t {
  /// That of the same number, so the counts must be equal.
  same_partition,
  by_stored_key,
  by_their_key,
};

struct Portability {
  /// Why their records can't become ours. Empty if they can.
  std::string obstacle{};
  Placing placing = Placing::same_partition;
  /// Each record becomes a partial count of 1.
  bool counts = false;
};

Portability portability_of(const Plan& plan, const StoreSpec& store);
Portability portability_of(const Plan& plan, const Repartition& repartition);

/// It holds schedules and timers, which Kafka Streams never stores.
bool has_no_counterpart(const StoreSpec& store);

/// The source whose one topic the store is a plain copy of, if there is one.
const PlannedNode* copied_source(const Plan& plan, const StoreSpec& store);

}  // namespace millrace::detail
