#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millrace/actors/processor/store_view.hpp"
#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

struct Punctuator {
  TimeKind kind = TimeKind::stream;
  std::int64_t interval = 0;
  Timestamp due = 0;
  std::function<void(Timestamp)> call{};
  bool cancelled = false;
  /// The key of its row, if it has one.
  std::string id{};

  /// Moves `due` past `now` by whole intervals.
  void skip_past(Timestamp now);
};

/// One processor's punctuators. Those that `init` schedules keep their due times in a store.
class Punctuators {
 public:
  /// Call before `add_durable`.
  void keep_in(Store& store, SpaceTag tag);

  std::shared_ptr<Punctuator> add(Punctuator punctuator);

  /// Takes up the due time of the punctuator that had the same clock, interval and anchor before the restart.
  std::shared_ptr<Punctuator> add_durable(Punctuator punctuator, std::optional<Timestamp> anchor);

  /// Call after `init`: deletes the rows of punctuators that it no longer schedules.
  void forget_unclaimed();

  /// The one that is due first, or null.
  [[nodiscard]] std::shared_ptr<Punctuator> first(TimeKind kind) const;

  /// Stores the due times that changed, and drops cancelled punctuators.
  void save();

 private:
  [[nodiscard]] bool has(std::string_view id) const;

  std::vector<std::shared_ptr<Punctuator>> all_;
  std::optional<KeyValueSpace<Timestamp>> due_times_;
};

}  // namespace millrace::detail
