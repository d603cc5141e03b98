#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "millrace/actors/processor/due_rows.hpp"

namespace millrace::detail {

struct FiredTimer {
  std::string key;
  std::string name;
  Timestamp due = 0;
};

/// One processor's timers on one clock: at most one for each key and name. Takes two space tags.
class KeyTimers {
 public:
  KeyTimers(Store& store, SpaceTag first_tag);

  void set(std::string_view key, std::string_view name, Timestamp due);
  /// False if there was no such timer.
  bool cancel(std::string_view key, std::string_view name);

  /// No timer is due before this.
  [[nodiscard]] Timestamp next_due() const { return queue_.next_due(); }
  /// Removes and returns the first timer, if it is due at or before `up_to`.
  std::optional<FiredTimer> pop(Timestamp up_to);

 private:
  using Entry = KeyValueSpace<std::string>::Entry;

  Entry& load(std::string_view key, std::string_view name);
  void remove(Entry& row);

  KeyValueSpace<std::string> rows_;
  DueRows<std::string> queue_;
  std::string id_;
};

}  // namespace millrace::detail
