#pragma once

#include <absl/container/btree_set.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "millrace/state/cached_space.hpp"
#include "millrace/state/key_head.hpp"
#include "millrace/state/row_index.hpp"

namespace millrace::detail {

/// A Bloom filter of fixed size, with all of a key's bits in one word. Too many keys only make it less
/// useful.
class KeyFilter {
 public:
  /// The first call fixes the size.
  void add(std::size_t hash, std::size_t bytes) {
    if (words_.empty()) words_.resize(std::max<std::size_t>(1, bytes / sizeof(std::uint64_t)));
    words_[word_of(hash)] |= bits_of(hash);
  }
  [[nodiscard]] bool may_hold(std::size_t hash) const {
    return !words_.empty() && (words_[word_of(hash)] & bits_of(hash)) == bits_of(hash);
  }
  void prefetch(std::size_t hash) const { __builtin_prefetch(words_.data() + word_of(hash)); }

 private:
  [[nodiscard]] std::size_t word_of(std::uint64_t hash) const { return ((hash >> 32) * words_.size()) >> 32; }
  static std::uint64_t bits_of(std::uint64_t hash) {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 24; shift += 6) bits |= std::uint64_t{1} << ((hash >> shift) & 63);
    return bits;
  }

  std::vector<std::uint64_t> words_;
};

struct CachedSpace::Tables {
  struct Indexed : KeyHead {
    [[nodiscard]] std::string_view key() const { return node->key(); }

    CacheNode* node;
    std::uint64_t serial;  // tells a scan which keys were added after it began
  };
  using Index = absl::btree_set<Indexed, KeyOrder>;

  RowIndex<CacheNode, &CacheNode::key> by_key;
  /// Eviction takes from the front, and sends a node that is in use to the back.
  std::deque<CacheNode*> queue;

  /// At least the nodes that differ from the shard. Kept only from the first scan on.
  Index unwritten;
  bool scanned = false;
  std::uint64_t last_serial = 0;

  /// If the space began empty, the only uncached keys with rows are those that were evicted.
  bool began_empty = false;
  KeyFilter evicted;
};

}  // namespace millrace::detail
