#pragma once

#include "millrace/app/repair/portability.hpp"
#include "millrace/app/repair/streams_application.hpp"
#include "millrace/app/repair/take_over_options.hpp"
#include "millrace/runtime/task/layout.hpp"

namespace millrace::detail {

/// What becomes of one thing in a take-over.
struct MoveItem {
  enum class Outcome : std::uint8_t { carried, left, blocked };

  /// "input", "store" or "repartition" for ours; "topic" for one of theirs that has no place here.
  std::string kind;
  std::string name;
  Outcome outcome = Outcome::carried;
  std::string note{};
  /// The topic of theirs that it is read from.
  std::string source{};
  /// Those that were copied, deletions included.
  std::int64_t records = 0;
};

/// Records of theirs that go into an internal topic of ours.
struct Copy {
  /// Among the plan's items.
  std::size_t item = 0;
  std::vector<Range> ranges;
  std::string to;
  Portability how;
  RecordForms forms;
  /// Those that will read the copied records.
  AnySerde key_serde;
  AnySerde value_serde;
  /// Null for a repartition.
  const StoreSpec* store = nullptr;
};

struct MovePlan {
  std::vector<MoveItem> items;
  std::vector<Copy> copies;
  /// Where our inputs go on.
  std::vector<PartitionOffset> positions;

  [[nodiscard]] bool is_blocked() const;
};

/// Throws SetupError for an option that names nothing. The result points into the layout's plan.
MovePlan plan_move(Log& log, const Layout& ours, const StreamsApplication& theirs,
                   const TakeOverOptions& options);

}  // namespace millrace::detail
