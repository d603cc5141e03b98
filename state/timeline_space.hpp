#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/proto/prefetch.hpp"
#include "millrace/proto/serde.hpp"
#include "millrace/state/timeline.hpp"

namespace millrace::detail {

/// What becomes of the rows before the horizon.
enum class Retention : std::uint8_t {
  /// All expire.
  windowed,
  /// Each key's newest one stays, unless it is a deletion.
  versioned
};

/// The part of TimelineSpace that does not depend on the type of values.
class TimelineCore : public CachedSpace {
 public:
  /// Call before a row that `insert` did not just return is changed, moved from or erased.
  void will_change(RowLink& row) {
    if (is_recorded()) note_in_journal(*row.list_, row.time, row.sub);
  }
  /// Call after each change to a row's value or timestamp.
  void changed(RowLink& row) {
    if (row.change_number_ == 0) enlist(row);
  }
  /// Call before a row's value is copied or moved to another row. Throws Unavailable if that would lose
  /// fields.
  void check_transferable(const RowLink& row) const { unknown_fields_.check_transferable(&row); }
  /// Destroys the row, marked or not.
  void erase(RowLink& row);

  /// Rows with an earlier time are gone from later loads and scans. A marked one leaves its timeline too, but
  /// the object lasts until it is unmarked. The horizon is stored, and never moves back.
  void expire_before(Timestamp horizon) { horizon_ = std::max(horizon_, horizon); }
  /// `start_of_time` at first.
  [[nodiscard]] Timestamp horizon() const { return horizon_; }

 protected:
  using RowVisitor = std::function<bool(StoreRow& row)>;

  TimelineCore(Store& store, SpaceTag tag, Retention retention, std::size_t row_size);

  RowList& load_rows(std::string_view key) {
    auto& rows = static_cast<RowList&>(fetch(key));
    if (rows.first_ != nullptr && rows.first_->time < horizon_) drop_expired(rows);
    return rows;
  }
  RowLink& find_or_insert(RowList& rows, Timestamp time, std::int64_t sub);
  void scan_bytes(const StoreQuery& query, const RowVisitor& visit);
  void destroy_rows();

 private:
  /// Tracks a time before which nothing in some set of timelines expires, by laps over that set.
  struct Sweep {
    Timestamp due = end_of_time;
    Timestamp due_in_lap = end_of_time;

    void note(Timestamp time) {
      due = std::min(due, time);
      due_in_lap = std::min(due_in_lap, time);
    }
    void end_lap() { due = std::exchange(due_in_lap, end_of_time); }
  };
  struct Erased {
    const RowList* rows;
    Timestamp time;
    std::int64_t sub;
  };
  struct CopiedRow {
    Timestamp time;
    std::int64_t sub;
    Timestamp timestamp;
    std::optional<std::string> value;
    Timestamp expiry;
  };
  using CopiedRows = std::vector<CopiedRow>;

  virtual RowLink* make_row(Timestamp time, std::int64_t sub) const = 0;
  virtual void delete_row(RowLink* row) const = 0;
  [[nodiscard]] virtual bool has_value(const RowLink& row) const = 0;
  virtual NullableBytes view(const RowLink& row, std::string& scratch) const = 0;
  virtual void assign(RowLink& row, NullableBytes bytes) const = 0;
  virtual void prefetch_row_value(const RowLink& row) const = 0;

  void note_in_journal(RowList& rows, Timestamp time, std::int64_t sub);
  void enlist(RowLink& row);
  RowLink& add_row(RowList& rows, RowLink* previous, Timestamp time, std::int64_t sub);
  void take_out(RowLink& row);
  void free_row(RowLink& row);
  void weigh(RowLink& row, std::size_t value_size);
  void free_unmarked_held_rows();
  void log_changes(EpochWriter& out);

  void seal(EpochWriter& out) override;
  std::size_t unsealed_bytes() override;
  void destroy(CacheNode& node) override;
  bool read_from_shard(CacheNode& node) override;
  void prefetch_value(const CacheNode& node) const override;
  [[nodiscard]] bool pinned(const CacheNode& node) const override;
  bool leaves_rows(const CacheNode& node) override;
  [[nodiscard]] std::string shard_bound(std::string_view key) const override;
  void key_of_row(std::string_view row_key, std::string& key) const override;

  // In timeline_expiry.cpp
  [[nodiscard]] Timestamp expiry_of(Timestamp time, bool has_value, Timestamp next_time) const;
  [[nodiscard]] Timestamp expiry_of(const RowLink* row) const;
  void drop_expired(RowList& rows);
  void sweep_cache(std::size_t steps);
  void sweep_shard(std::size_t steps, EpochWriter& out);
  void sweep_stored(std::string_view key, const CopiedRows& rows, EpochWriter& out);
  void read_expiry_state();
  void log_expiry_state(EpochWriter& out);

  // In timeline_scan.cpp
  std::vector<StoreRow> answer(const StoreQuery& query) override;
  void copy_cached(const RowList& rows, const StoreQuery& query, CopiedRows& copies) const;
  void copy_stored(ShardCursor& cursor, bool with_values, CopiedRows& copies) const;
  bool visit_copies(std::string_view key, CopiedRows& copies, const StoreQuery& query,
                    const RowVisitor& visit) const;

  Retention retention_;
  std::size_t row_size_;
  Timestamp horizon_ = start_of_time;
  std::vector<RowLink*> changed_;
  std::vector<Erased> erased_;
  std::vector<RowLink*> held_;
  std::size_t typical_row_size_ = 0;
  std::size_t nodes_made_at_seal_ = 0;

  Sweep cached_sweep_;
  Sweep shard_sweep_;              // of the timelines that are not cached
  std::string sweep_from_;         // empty between laps
  std::uint64_t sweep_epoch_ = 0;  // the last in which the shard's sweep logged a tombstone
  Timestamp sealed_horizon_ = start_of_time;
  std::string sealed_sweep_from_;

  std::string key_scratch_;
  std::string value_scratch_;
};

/// For each key, rows ordered by (time, sub), which are stored one by one and expire by time.
template <class V>
class TimelineSpace final : public TimelineCore {
 public:
  using Row = TimelineRow<V>;
  using Timeline = detail::Timeline<V>;

  TimelineSpace(Store& store, SpaceTag tag, Serde<V> serde, Retention retention = Retention::windowed)
      : TimelineCore(store, tag, retention, sizeof(Row)), serde_(std::move(serde)) {}
  ~TimelineSpace() override { destroy_rows(); }

  /// Drops the key's expired rows. The rest last until the store's next `trim` or `seal`, or until they
  /// expire and the key is loaded again. A marked row keeps its timeline in memory.
  Timeline& load(std::string_view key) { return static_cast<Timeline&>(load_rows(key)); }

  /// The row at this position, which has an empty value if it is new. It counts as changed in this epoch.
  Row& insert(Timeline& timeline, Timestamp time, std::int64_t sub = 0) {
    return static_cast<Row&>(find_or_insert(timeline, time, sub));
  }

  /// Calls `bool visit(std::string_view key, Timestamp time, std::int64_t sub, V value, Timestamp timestamp)`
  /// with a copy of each matching row that has a value, by key, time and sub, until it returns false. It may
  /// change the space: later keys show the change, but new keys may be left out.
  template <class Visitor>
  void scan(const StoreQuery& query, Visitor&& visit) {
    scan_bytes(query, [&](const StoreRow& row) -> bool {
      return visit(std::string_view{row.key}, row.time, row.sub, serde_.read(row.value), row.timestamp);
    });
  }

  [[nodiscard]] const Serde<V>& serde() const { return serde_; }

 private:
  CacheNode* construct(void* memory) override { return new (memory) Timeline; }
  RowLink* make_row(Timestamp time, std::int64_t sub) const override { return new Row(time, sub); }
  void delete_row(RowLink* row) const override { delete static_cast<Row*>(row); }
  [[nodiscard]] bool has_value(const RowLink& row) const override {
    return static_cast<const Row&>(row).value.has_value();
  }
  NullableBytes view(const RowLink& row, std::string& scratch) const override {
    return serde_.view_nullable(static_cast<const Row&>(row).value, scratch);
  }
  void assign(RowLink& row, NullableBytes bytes) const override {
    serde_.read_nullable(bytes, static_cast<Row&>(row).value);
  }
  void prefetch_row_value(const RowLink& row) const override {
    prefetch_contents(static_cast<const Row&>(row).value);
  }

  Serde<V> serde_;
};

}  // namespace millrace::detail
