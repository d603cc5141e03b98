#include "millrace/state/cached_space.hpp"

#include <new>
#include <utility>

#include "millrace/state/cache_tables.hpp"
#include "millrace/state/journal.hpp"
#include "millrace/state/key_hash.hpp"

namespace millrace::detail {
namespace {

// A node's part of the hash table and the queue, and the allocator's rounding.
constexpr std::size_t node_overhead = 48;
constexpr std::size_t largest_filter = 16 << 20;

constexpr KeyHash hash_of;

}  // namespace

CachedSpace::CachedSpace(Store& store, SpaceTag tag, std::size_t node_size, std::size_t node_alignment)
    : Space(store, tag),
      tables_(std::make_unique<Tables>()),
      node_size_(node_size),
      node_alignment_(node_alignment) {
  tables_->began_empty = !has_rows_in_shard();
}

CachedSpace::~CachedSpace() = default;

void CachedSpace::destroy_nodes() {
  for (CacheNode* node : tables_->queue) release(*node);
  tables_->queue.clear();
}

CacheNode& CachedSpace::fetch(std::string_view key) {
  const std::size_t hash = hash_of(key);
  CacheNode* node = tables_->by_key.find(key, hash);
  if (node == nullptr) return admit(key, hash);
  node->referenced_ = true;
  return *node;
}

void CachedSpace::prefetch(std::span<const std::string_view> keys) const {
  const auto hash_and_prefetch_filter = [this](std::string_view key) {
    const std::size_t hash = hash_of(key);
    tables_->evicted.prefetch(hash);
    return hash;
  };
  tables_->by_key.prefetch(keys, hash_and_prefetch_filter,
                           [this](const CacheNode& node) { prefetch_value(node); });
}

bool CachedSpace::is_worth_prefetching() const { return tables_->by_key.is_worth_prefetching(); }

CacheNode* CachedSpace::find(std::string_view key) const { return tables_->by_key.find(key, hash_of(key)); }

CacheNode& CachedSpace::admit(std::string_view key, std::size_t hash) {
  const std::size_t size = node_size_ + key.size();
  void* memory = ::operator new(size, std::align_val_t{node_alignment_});
  CacheNode& node = *construct(memory);
  node.key_offset_ = static_cast<std::uint32_t>(node_size_);
  node.key_size_ = static_cast<std::uint32_t>(key.size());
  key.copy(static_cast<char*>(memory) + node_size_, key.size());
  const std::size_t bytes_before = std::exchange(bytes_, bytes_ + size + node_overhead);
  try {
    if ((!tables_->began_empty || tables_->evicted.may_hold(hash)) && read_from_shard(node))
      note_reload(bytes_ - bytes_before);
  } catch (...) {
    release(node);
    if (is_recorded()) journal()->forgo("the fault is in a stored row");
    throw;
  }
  tables_->by_key.add(node, hash);
  tables_->queue.push_back(&node);
  ++nodes_made_;
  return node;
}

void CachedSpace::release(CacheNode& node) {
  bytes_ -= node_size_ + node.key_size_ + node_overhead;
  destroy(node);
  ::operator delete(&node, std::align_val_t{node_alignment_});
}

void CachedSpace::touch_first(CacheNode& node) {
  node.epoch_ = open_epoch();
  if (tables_->scanned && !node.indexed_) add_to_index(node);
}

void CachedSpace::add_to_index(CacheNode& node) {
  tables_->unwritten.insert({KeyHead{node.key()}, &node, ++tables_->last_serial});
  node.indexed_ = true;
}

void CachedSpace::on_written() {
  stuck_below_ = 0;
  absl::erase_if(tables_->unwritten, [&](const Tables::Indexed& entry) {
    CacheNode& node = *entry.node;
    node.indexed_ = !is_written(node.epoch_);
    return !node.indexed_;
  });
}

void CachedSpace::evict(CacheNode& node) {
  const std::size_t hash = hash_of(node.key());
  if (leaves_rows(node) && tables_->began_empty)
    tables_->evicted.add(hash, std::min(budget() / 16, largest_filter));
  tables_->by_key.erase(node, hash);
  release(node);
}

// One lap at most, so a key that every batch uses stays even if it is larger than the budget.
void CachedSpace::shrink_to(std::size_t bytes) {
  if (bytes_ < stuck_below_) return;
  std::deque<CacheNode*>& queue = tables_->queue;
  const std::size_t lap = queue.size();
  std::size_t blocked = 0;
  for (std::size_t step = 0; step < lap && bytes_ > bytes; ++step) {
    prefetch_start(item_ahead(queue, 0, 2));
    const CacheNode& coming = *item_ahead(queue, 0);
    if (!coming.referenced_) {
      const std::size_t hash = hash_of(coming.key());
      tables_->by_key.prefetch_slot(hash);
      tables_->evicted.prefetch(hash);
      prefetch_value(coming);
    }
    CacheNode& node = *queue.front();
    queue.pop_front();
    if (patrol_at_ > 0) --patrol_at_;
    if (std::exchange(node.referenced_, false)) {
      queue.push_back(&node);
    } else if (evictable(node)) {
      evict(node);
    } else {
      queue.push_back(&node);
      ++blocked;
    }
  }
  if (blocked > lap / 2) stuck_below_ = bytes_ + bytes_ / 4;
}

bool CachedSpace::patrol(std::size_t steps, const std::function<bool(CacheNode&)>& useless) {
  std::deque<CacheNode*>& queue = tables_->queue;
  for (; steps > 0 && patrol_at_ < queue.size(); --steps) {
    prefetch_start(item_ahead(queue, patrol_at_));
    CacheNode& node = *queue[patrol_at_];
    if (useless(node) && evictable(node)) {
      queue[patrol_at_] = queue.front();
      queue.pop_front();
      evict(node);
    } else {
      ++patrol_at_;
    }
  }
  if (patrol_at_ < queue.size()) return false;
  patrol_at_ = 0;
  return true;
}

}  // namespace millrace::detail
