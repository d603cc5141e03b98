#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/state/space.hpp"

namespace millrace::detail {

class CachedSpace;

struct Timer {
  Timestamp due = 0;
  std::string id{};
  std::string payload{};

  bool operator==(const Timer&) const = default;
};

/// A durable queue in the order of (due, id). That pair names an entry, so one id may be due several times.
class TimerSpace final : public Space {
 public:
  /// If the ids are keys of `rows`, each one's row is prefetched before it is popped.
  TimerSpace(Store& store, SpaceTag tag, const CachedSpace* rows = nullptr);
  ~TimerSpace() override;

  /// Adds the entry, or replaces its payload.
  void set(Timestamp due, std::string_view id, std::string_view payload = {});
  /// False if there was no such entry.
  bool cancel(Timestamp due, std::string_view id);
  [[nodiscard]] bool contains(Timestamp due, std::string_view id) const;

  /// No entry is due before this. `end_of_time` if there is none; after `pop(t)` found nothing, it is above
  /// t.
  [[nodiscard]] Timestamp next_due() const { return next_due_; }
  /// Removes and returns the first entry, if it is due at or before `up_to`.
  std::optional<Timer> pop(Timestamp up_to) { return next_due_ <= up_to ? pop_first(up_to) : std::nullopt; }

 private:
  struct Entry;
  struct Entries;
  struct Removals;

  void seal(EpochWriter& out) override;
  std::size_t unsealed_bytes() override { return unsealed_bytes_; }
  [[nodiscard]] std::size_t cached_bytes() const override;
  void on_written() override;
  void shrink_to(std::size_t bytes) override;

  std::optional<Timer> pop_first(Timestamp up_to);
  void prefetch_next();
  const std::string& row_key(Timestamp due, std::string_view id) const;
  [[nodiscard]] bool is_loaded(Timestamp due, std::string_view id) const;
  bool in_shard(Timestamp due, std::string_view id, std::string& row) const;
  void note_in_journal(Timestamp due, std::string_view id);
  void load_more();
  void note_removed(Entry& entry);
  void log_removal(Timestamp due, std::string_view id);
  void update_next_due();

  /// Every entry below unloaded_from_, and beyond it at least those not yet written.
  std::unique_ptr<Entries> entries_;
  std::optional<std::string> unloaded_from_;
  std::unique_ptr<Removals> removals_;
  std::vector<Entry*> changed_;
  const CachedSpace* rows_;
  std::size_t pops_ = 0;
  Timestamp next_due_ = end_of_time;
  std::size_t bytes_ = 0;
  std::size_t unsealed_bytes_ = 0;
  bool can_shrink_ = true;
  mutable std::string key_scratch_;
};

}  // namespace millrace::detail
