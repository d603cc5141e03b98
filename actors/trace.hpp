#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "millrace/proto/record.hpp"

namespace millrace::detail {

/// Where a record was read, which is also the way back to its bytes.
struct Origin {
  Offset offset = -1;
  /// Among the records that are packed into one message.
  std::uint32_t index = 0;
  /// Among the task's inputs; -1 for output that no record caused.
  std::int32_t input = -1;

  bool operator==(const Origin&) const = default;
};

/// The turn that a record took at a fork: which of the fork's emissions it was, then which child it went to.
struct Path {
  const Path* parent = nullptr;
  std::uint64_t step = 0;
};

/// What every record derived from one source record shares. Its tick owns it.
struct Trace {
  /// The source record's number in its tick, then 0, or for timer output the operator's rank.
  std::uint64_t order = 0;
  /// Null until a fork whose branches meet again.
  const Path* path = nullptr;
  Origin origin{};
  /// The task's stream time once this record was read.
  Timestamp stream_time = no_time;
  /// The watermark of each `WatermarkGroup` of the task, once this record was read. The tick owns the array.
  const Timestamp* watermarks = nullptr;
  std::string_view headers{};
  /// The source record, as a RecordBuffer's bytes. Empty unless a failure may make it a dead letter.
  std::string_view original{};
  /// Set by a versioned table on an update that is older than its row's latest version.
  bool superseded = false;
};

/// Selects the watermark of the operators that have the same inputs: the time that their clocks must not
/// pass, because older records are still on their way to them.
struct WatermarkGroup {
  /// Into `Trace::watermarks`. Negative for an operator that nothing holds back.
  std::int32_t index = -1;

  [[nodiscard]] bool exists() const { return index >= 0; }
  [[nodiscard]] Timestamp get_watermark(const Trace& trace) const {
    return exists() ? trace.watermarks[index] : end_of_time;
  }
};

constexpr std::uint64_t order_of(std::size_t record, std::size_t rank = 0) { return record << 16 | rank; }
constexpr std::size_t record_of(std::uint64_t order) { return order >> 16; }

bool forked_first(const Path* left, const Path* right);

/// Whether depth-first processing would reach `left` before `right`.
inline bool precedes(const Trace& left, const Trace& right) {
  return left.order != right.order ? left.order < right.order : forked_first(left.path, right.path);
}

struct Stamp {
  Timestamp timestamp = no_time;
  const Trace* trace = nullptr;
};

/// The part of a trace that stays with a record which is held past its tick.
struct Provenance {
  Origin origin{};
  std::string headers{};

  void take_from(const Trace& trace) {
    origin = trace.origin;
    if (!headers.empty() || !trace.headers.empty()) headers = trace.headers;
  }
};

/// That of a record which is held in a store, from `OperatorContext::trace_to_store`.
struct StoredProvenance {
  Origin origin{};
  std::string headers{};
  std::string original{};

  void take_from(const Trace& trace) {
    origin = trace.origin;
    headers = trace.headers;
    original = trace.original;
  }
};

}  // namespace millrace::detail
