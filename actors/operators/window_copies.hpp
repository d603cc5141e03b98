#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "millrace/actors/operator.hpp"
#include "millrace/proto/windowed.hpp"
#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {

/// How long after its end a window stays in the aggregate that made it. Empty for a table that has no such
/// aggregate.
using WindowsKeptFor = std::optional<std::int64_t>;

/// For an operator that keeps a copy of a table: forgets the rows of windows that have expired upstream,
/// which sends no deletion for them. It does nothing for other tables.
class WindowCopies {
 public:
  /// Takes five space tags, from `first_tag`. An expired window lingers for that much wall time.
  WindowCopies(OperatorContext& context, WindowsKeptFor kept_for, SpaceTag first_tag = 1,
               std::chrono::milliseconds linger = {});
  ~WindowCopies();

  /// Call with each update, before it changes the row.
  template <class K, class V, class Entry>
  void note(const Item<K, V>& update, const Entry& row) {
    if constexpr (is_windowed<K>) {
      if (schedule_) note(update.stamp, update.key->end, row.key(), !row.value && update.value);
    }
  }

  /// Call last in `flush`: only then have all the epoch's coalesced updates come, and left.
  template <class V>
  void forget_expired(KeyValueSpace<V>& rows) {
    while (const std::optional<std::string> key = next_expired()) forget(rows, *key);
  }

  /// For an operator that has more to do than `forget_expired`: a key to forget, and the stream time.
  std::optional<std::string> next_expired();
  [[nodiscard]] Timestamp now() const;

  template <class V>
  static void forget(KeyValueSpace<V>& rows, std::string_view key) {
    auto& row = rows.load(key);
    row.value.reset();
    rows.changed(row);
  }

 private:
  struct Schedule;

  void note(const Stamp& stamp, Timestamp end, std::string_view key, bool is_new);

  std::unique_ptr<Schedule> schedule_;
};

}  // namespace millrace::detail
