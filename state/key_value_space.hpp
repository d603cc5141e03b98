#pragma once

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
#include "millrace/state/cached_space.hpp"

namespace millrace::detail {

/// Whether a deleted row leaves its timestamp behind.
enum class Deletions : std::uint8_t { forget, keep_timestamp };

class KeyValueEntry : public CacheNode {
  friend class KeyValueCore;

  bool logged_ = false;  // the changelog has a row for the key
  std::uint32_t value_size_ = 0;

 public:
  /// The operator's own, and not stored. An entry is never evicted while this is nonzero.
  std::uint32_t mark = 0;
  /// `no_time` for a key that never had a row. After a deletion it lasts only with
  /// `Deletions::keep_timestamp`.
  Timestamp timestamp = no_time;
};

/// The part of KeyValueSpace that does not depend on the type of values.
class KeyValueCore : public CachedSpace {
 public:
  /// Call after each change to an entry's value or timestamp.
  void changed(KeyValueEntry& entry) {
    if (entry.epoch_ != open_epoch()) enlist(entry);
  }

 protected:
  using RowVisitor = std::function<bool(std::string_view key, std::string_view value, Timestamp timestamp)>;

  KeyValueCore(Store& store, SpaceTag tag, Deletions deletions, std::size_t size, std::size_t alignment)
      : CachedSpace(store, tag, size, alignment), deletions_(deletions) {}

  void scan_bytes(const KeyScan& scan, const RowVisitor& visit);
  void note_in_journal(KeyValueEntry& entry);
  /// Likewise for a `std::optional` of a number, which is copied and not serialised.
  void note_number_in_journal(KeyValueEntry& entry, void* address, std::size_t size, std::size_t stored_size);

 private:
  virtual void destroy_entry(KeyValueEntry& entry) const = 0;
  virtual NullableBytes view(const KeyValueEntry& entry, std::string& scratch) const = 0;
  virtual void assign(KeyValueEntry& entry, NullableBytes bytes) const = 0;

  void enlist(KeyValueEntry& entry);
  void weigh(KeyValueEntry& entry, std::size_t value_size);
  void destroy(CacheNode& node) override;
  void seal(EpochWriter& out) override;
  std::size_t unsealed_bytes() override;
  std::vector<StoreRow> answer(const StoreQuery& query) override;
  bool read_from_shard(CacheNode& node) override;
  [[nodiscard]] bool pinned(const CacheNode& node) const override;
  bool leaves_rows(const CacheNode& node) override;
  [[nodiscard]] std::string shard_bound(std::string_view key) const override;
  void key_of_row(std::string_view row_key, std::string& key) const override;

  Deletions deletions_;
  std::vector<KeyValueEntry*> changed_;
  std::size_t typical_row_size_ = 0;
  std::string key_scratch_;
  std::string value_scratch_;
};

/// A map from key bytes to objects, which the caller changes in place.
template <class V>
class KeyValueSpace final : public KeyValueCore {
 public:
  struct Entry : KeyValueEntry {
    /// Empty if the key has no row.
    std::optional<V> value;
  };

  KeyValueSpace(Store& store, SpaceTag tag, Serde<V> serde, Deletions deletions = Deletions::forget)
      : KeyValueCore(store, tag, deletions, sizeof(Entry), alignof(Entry)), serde_(std::move(serde)) {}
  ~KeyValueSpace() override { destroy_nodes(); }

  /// The entry lasts until the store's next `trim` or `seal`, and beyond while it is marked.
  Entry& load(std::string_view key) {
    auto& entry = static_cast<Entry&>(fetch(key));
    if (is_recorded()) note(entry);
    return entry;
  }

  /// As `load`, without the copy that a journal takes.
  const Entry& look_at(std::string_view key) { return static_cast<Entry&>(fetch(key)); }

  /// Calls `bool visit(std::string_view key, V value, Timestamp)` with a copy of each row, in key order,
  /// until it returns false. It may change the space: later rows show the change, but new keys may be left
  /// out.
  template <class Visitor>
  void scan(const KeyScan& keys, Visitor&& visit) {
    scan_bytes(keys, [&](std::string_view key, std::string_view value, Timestamp timestamp) -> bool {
      return visit(key, serde_.read(value), timestamp);
    });
  }

  [[nodiscard]] const Serde<V>& serde() const { return serde_; }

 private:
  void note(Entry& entry) {
    if constexpr (std::is_arithmetic_v<V>) {
      if (serde_.is_built_in())
        return note_number_in_journal(entry, &entry.value, sizeof(entry.value), sizeof(V));
    }
    note_in_journal(entry);
  }

  CacheNode* construct(void* memory) override { return new (memory) Entry; }
  void prefetch_value(const CacheNode& node) const override {
    prefetch_contents(static_cast<const Entry&>(node).value);
  }
  void destroy_entry(KeyValueEntry& entry) const override { static_cast<Entry&>(entry).~Entry(); }
  NullableBytes view(const KeyValueEntry& entry, std::string& scratch) const override {
    return serde_.view_nullable(static_cast<const Entry&>(entry).value, scratch);
  }
  void assign(KeyValueEntry& entry, NullableBytes bytes) const override {
    serde_.read_nullable(bytes, static_cast<Entry&>(entry).value);
  }

  Serde<V> serde_;
};

}  // namespace millrace::detail
