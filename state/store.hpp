#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "millrace/proto/record_buffer.hpp"
#include "millrace/state/query.hpp"

namespace millrace::detail {

class Journal;
class Shard;
class Space;

/// The first byte of a row's key, which tells the spaces of a store apart.
using SpaceTag = std::uint8_t;

/// The space that answers queries.
inline constexpr SpaceTag main_space = 0;

/// A node's memory for caches, which its open stores share equally. A store gets of the reserve only what it
/// has earned, by having to read rows back. Thread-safe.
class CacheBudget {
 public:
  explicit CacheBudget(std::size_t bytes, std::size_t reserve = 0) : bytes_(bytes), reserve_(reserve) {}

  [[nodiscard]] std::size_t share(std::size_t earned) const {
    const std::size_t stores = std::max<std::size_t>(stores_, 1);
    return (bytes_ / stores) + std::min(reserve_ / stores, earned);
  }

 private:
  friend class Store;

  std::size_t bytes_;
  std::size_t reserve_;
  std::atomic<std::size_t> stores_ = 0;
};

/// What a store and the writer of its shard tell each other. Thread-safe, and may outlive the store.
class WriteProgress {
 public:
  /// Call after `Shard::write` has returned for all epochs up to this one.
  void mark_written(std::uint64_t epoch) { written_ = epoch; }
  [[nodiscard]] std::uint64_t written() const { return written_; }

  /// The store needs its sealed epochs written soon, to free memory.
  [[nodiscard]] bool wants_write() const { return wanted_ > written_; }

 private:
  friend class Store;

  std::atomic<std::uint64_t> written_ = 0;
  std::atomic<std::uint64_t> wanted_ = 0;
};

struct SealedEpoch {
  /// Counts from 1 in each Store object. 0 if nothing changed.
  std::uint64_t number = 0;
  /// For the changelog and, once committed, for `Shard::write`.
  RecordBuffer changes{};
};

/// The state of one operator on one partition: a shard, and the spaces that cache and change it. One actor
/// owns it. Open it on a shard that is fully restored, and destroy its spaces first.
class Store {
 public:
  /// `row_limit` is the most bytes of key and value that the changelog takes in one record.
  Store(std::shared_ptr<Shard> shard, std::shared_ptr<CacheBudget> budget, std::size_t row_limit);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// Has the spaces note their changes there. Call it before any space is made.
  void note_changes_in(Journal& journal) { journal_ = &journal; }

  /// Closes the epoch, then trims. The records carry `timestamp`. Throws Error for a row over the limit, and
  /// whatever a serde throws; the store must then be discarded.
  SealedEpoch seal(Timestamp timestamp);
  /// Evicts down to the budget. This and `seal` are all that invalidate unmarked entries. Cheap within
  /// budget.
  void trim();

  /// Estimates the size of the changes that `seal` would return.
  [[nodiscard]] std::size_t unsealed_bytes() const;
  /// Estimates the memory of the caches.
  [[nodiscard]] std::size_t cached_bytes() const;

  /// Includes changes that are not sealed yet. Throws SetupError if the store has no main space.
  std::vector<StoreRow> answer(const StoreQuery& query);

  [[nodiscard]] const std::shared_ptr<Shard>& shard() const { return shard_; }
  [[nodiscard]] const std::shared_ptr<WriteProgress>& progress() const { return progress_; }

 private:
  friend class Space;

  struct Unwritten {
    std::uint64_t epoch;
    std::uint64_t number;
    std::size_t bytes;
  };

  [[nodiscard]] std::size_t share() const;
  void notice_writes();

  std::shared_ptr<Shard> shard_;
  std::shared_ptr<CacheBudget> budget_;
  std::shared_ptr<WriteProgress> progress_ = std::make_shared<WriteProgress>();
  std::string name_;
  std::size_t row_limit_;
  std::vector<Space*> spaces_;
  Journal* journal_ = nullptr;
  // Spaces count every epoch, while SealedEpoch and WriteProgress count only those with changes.
  std::uint64_t open_epoch_ = 1;
  std::uint64_t written_ = 0;  // as of the last trim
  std::uint64_t last_number_ = 0;
  std::deque<Unwritten> unwritten_;
  std::size_t unwritten_bytes_ = 0;
  std::size_t reloaded_bytes_ = 0;
};

}  // namespace millrace::detail
