#pragma once

#include <functional>

#include "millrace/runtime/log/log.hpp"

namespace millrace {

/// Visits the committed records from `from`, or the partition's start if that is later, to its
/// end, and returns the position: all before it were visited.
/// Blocks while a transaction before that end is open, and throws LogError if the position
/// stands still for longer than a transaction may last. On the embedded log it never sleeps.
Offset read_to_end(Log& log, const TopicPartition& partition, Offset from,
                   const std::function<void(const LogRecord&)>& visit, End which = End::written);

/// The same between two offsets that the partition holds. It visits no record at `end` or after it.
void read_range(Log& log, const TopicPartition& partition, Offset from, Offset end,
                const std::function<void(const LogRecord&)>& visit);

}  // namespace millrace
