#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <functional>
#include <span>
#include <string_view>

#include "millrace/proto/prefetch.hpp"
#include "millrace/state/key_hash.hpp"

namespace millrace::detail {

/// A table of fewer rows stays in the processor's cache by itself.
inline constexpr std::size_t least_rows_to_prefetch = 4096;

/// Finds rows by their keys, which `KeyOf` reads from them. It does not own them. Callers bring the hashes.
template <class Row, auto KeyOf>
class RowIndex {
 public:
  [[nodiscard]] Row* find(std::string_view key, std::size_t hash) const {
    const auto found = slots_.find(Probe{key, hash});
    return found == slots_.end() ? nullptr : found->row;
  }

  void add(Row& row, std::size_t hash) { slots_.insert({&row, hash}); }
  void erase(Row& row, std::size_t hash) { slots_.erase(Slot{&row, hash}); }

  /// Keeps room for as many rows again.
  void clear() {
    const std::size_t used = slots_.size();
    slots_.clear();
    slots_.reserve(used);
  }

  [[nodiscard]] bool is_worth_prefetching() const { return slots_.size() >= least_rows_to_prefetch; }

  void prefetch_slot(std::size_t hash) const { slots_.prefetch(HashOnly{hash}); }

  /// Prefetches the slots of these keys and the rows of the last call's, and hands the rows of the call
  /// before that to `prefetch_value`.
  template <class HashOf, class PrefetchValue>
  void prefetch(std::span<const std::string_view> keys, HashOf hash_of, PrefetchValue prefetch_value) const {
    if constexpr (!std::is_null_pointer_v<PrefetchValue>) for_each_row(waves_[oldest_wave_], prefetch_value);
    Wave& newest = waves_[oldest_wave_];
    oldest_wave_ = 1 - oldest_wave_;
    for_each_row(waves_[oldest_wave_], [](const Row& row) { prefetch_start(&row); });
    newest.count = keys.size();
    for (std::size_t i = 0; i < keys.size(); ++i) prefetch_slot(newest.hashes[i] = hash_of(keys[i]));
  }

 private:
  // Hashes and not rows, which may be gone by the next call.
  struct Wave {
    std::array<std::size_t, prefetch_keys> hashes{};
    std::size_t count = 0;
  };
  // Finds a slot without waiting for its row.
  struct HashOnly {
    std::size_t hash;
  };
  // With the hash beside the pointer, the table grows without reading any row.
  struct Slot {
    Row* row;
    std::size_t hash;
  };
  struct Probe {
    std::string_view key;
    std::size_t hash;
  };
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(const auto& slot) const { return slot.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Slot& a, const Slot& b) const { return a.row == b.row; }
    bool operator()(const Slot& a, const HashOnly& b) const { return a.hash == b.hash; }
    bool operator()(const Slot& a, const Probe& b) const {
      return a.hash == b.hash && std::invoke(KeyOf, *a.row) == b.key;
    }
  };

  void for_each_row(const Wave& wave, const auto& visit) const {
    for (const std::size_t hash : std::span{wave.hashes}.first(wave.count)) {
      if (const auto found = slots_.find(HashOnly{hash}); found != slots_.end()) visit(*found->row);
    }
  }

  absl::flat_hash_set<Slot, Hash, Equal> slots_;
  mutable std::array<Wave, 2> waves_;
  mutable std::size_t oldest_wave_ = 0;
};

}  // namespace millrace::detail
