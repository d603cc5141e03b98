#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/state/store.hpp"

namespace millrace::detail {

class EpochWriter;

/// The rows of a store that begin with one tag. It belongs to the store's actor, and can't be moved.
class Space {
 public:
  Space(const Space&) = delete;
  Space& operator=(const Space&) = delete;
  virtual ~Space();

 protected:
  /// Throws SetupError if the tag is taken.
  Space(Store& store, SpaceTag tag);

  [[nodiscard]] const Shard& shard() const { return *store_.shard_; }
  [[nodiscard]] std::size_t budget() const { return store_.share(); }
  void note_reload(std::size_t bytes) { store_.reloaded_bytes_ += bytes; }
  [[nodiscard]] std::uint64_t open_epoch() const { return store_.open_epoch_; }
  [[nodiscard]] bool is_written(std::uint64_t epoch) const { return epoch <= store_.written_; }

  /// Null unless the store has one.
  [[nodiscard]] Journal* journal() const { return store_.journal_; }
  /// Whether changes are to be noted in the journal just now.
  [[nodiscard]] bool is_recorded() const { return journal() != nullptr && is_recording(); }
  /// Throws Error if the changelog would not take the row. The key's size includes the tag.
  void check_row(std::size_t key_size, NullableBytes value) const;

  /// What all the space's keys begin with in the shard.
  [[nodiscard]] std::string_view tag() const { return {&tag_, 1}; }
  [[nodiscard]] bool has_rows_in_shard() const;

 private:
  friend class Store;

  [[nodiscard]] bool is_recording() const;

  virtual void seal(EpochWriter& out) = 0;
  [[nodiscard]] virtual std::size_t unsealed_bytes() { return 0; }
  [[nodiscard]] virtual std::size_t cached_bytes() const { return 0; }
  /// More epochs have reached the shard.
  virtual void on_written() {}
  virtual void shrink_to(std::size_t /*bytes*/) {}
  virtual std::vector<StoreRow> answer(const StoreQuery& /*query*/) { return {}; }

  Store& store_;
  char tag_;
};

}  // namespace millrace::detail
