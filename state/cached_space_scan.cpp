#include "millrace/proto/prefetch.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/cache_tables.hpp"
#include "millrace/state/cached_space.hpp"
#include "millrace/state/row_format.hpp"

namespace millrace::detail {
namespace {

// The keys in [from, until). An empty `until` is no bound.
struct KeyInterval {
  explicit KeyInterval(const KeyScan& scan)
      : from(std::max(scan.from.value_or(""), scan.prefix)), until(after_prefix(scan.prefix)) {
    if (scan.to && (until.empty() || *scan.to < until)) until = std::string{*scan.to} + '\0';
  }

  [[nodiscard]] bool holds(std::string_view key) const {
    return key >= from && (until.empty() || key < until);
  }

  std::string from;
  std::string until;
};

// Walks the nodes that were in the index when it was made. Nothing leaves the index during a scan.
template <class Tables>
class IndexCursor {
 public:
  IndexCursor(const Tables& tables, const KeyInterval& keys, bool reverse)
      : tables_(tables), last_serial_(tables.last_serial), keys_(keys), reverse_(reverse) {
    at_ = reverse && keys.until.empty() ? index().end()
                                        : index().lower_bound(KeyProbe{reverse ? keys.until : keys.from});
    if (reverse) step(at_);
    auto ahead = at_;
    for (int count = 0; count < nodes_prefetched && ahead != index().end(); ++count, step(ahead))
      prefetch_start(ahead->node);
    settle();
  }

  /// Null at the end.
  [[nodiscard]] CacheNode* node() const { return node_; }

  void next() {
    // An insertion invalidates a B-tree's iterators.
    if (std::exchange(serial_at_seek_, tables_.last_serial) != tables_.last_serial)
      at_ = index().find(KeyProbe{node_->key()});
    do step(at_);
    while (at_ != index().end() && at_->serial > last_serial_ && keys_.holds(at_->key()));
    settle();
  }

 private:
  using Iterator = typename Tables::Index::const_iterator;

  static constexpr int nodes_prefetched = 12;

  [[nodiscard]] const auto& index() const { return tables_.unwritten; }
  void step(Iterator& at) const {
    at = !reverse_ ? std::next(at) : at == index().begin() ? index().end() : std::prev(at);
  }
  void settle() { node_ = at_ != index().end() && keys_.holds(at_->key()) ? at_->node : nullptr; }

  const Tables& tables_;
  std::uint64_t last_serial_;
  std::uint64_t serial_at_seek_ = last_serial_;
  const KeyInterval& keys_;
  bool reverse_;
  Iterator at_;
  CacheNode* node_ = nullptr;
};

}  // namespace

KeyScan CachedSpace::keys_of(const StoreQuery& query) {
  return {query.from, query.to, query.prefix, query.reverse};
}

bool CachedSpace::covers(const KeyScan& scan, std::string_view key) { return KeyInterval{scan}.holds(key); }

void CachedSpace::scan_keys(const KeyScan& scan, const KeyVisitor& visit) {
  if (!std::exchange(tables_->scanned, true)) {
    for (CacheNode* node : tables_->queue) {
      if (!is_written(node->epoch_)) add_to_index(*node);
    }
  }
  const KeyInterval keys{scan};
  IndexCursor unwritten{*tables_, keys, scan.reverse};
  const auto stored =
      shard().scan(shard_bound(keys.from), keys.until.empty() ? after_prefix(tag()) : shard_bound(keys.until),
                   scan.reverse);
  std::string key;
  for (bool more = true; more && (stored->valid() || unwritten.node() != nullptr);) {
    CacheNode* node = unwritten.node();
    if (stored->valid()) key_of_row(stored->key(), key);
    if (node != nullptr && (!stored->valid() || (scan.reverse ? node->key() > key : node->key() < key))) {
      unwritten.next();
      more = visit(node->key(), node, nullptr);
    } else {
      if (node != nullptr && node->key() == key) unwritten.next();
      more = visit(key, find(key), stored.get());
    }
  }
}

}  // namespace millrace::detail
