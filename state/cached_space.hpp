#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "millrace/proto/structs/unknown_fields.hpp"
#include "millrace/state/space.hpp"

namespace millrace::detail {

class ShardCursor;

/// Which keys a scan visits. Both bounds are inclusive, and every condition that is set applies.
struct KeyScan {
  NullableBytes from{};
  NullableBytes to{};
  std::string_view prefix{};
  bool reverse = false;
};

/// What is cached for one key. The key's bytes follow the object in the same allocation.
class CacheNode {
 public:
  CacheNode() = default;
  CacheNode(const CacheNode&) = delete;
  CacheNode& operator=(const CacheNode&) = delete;

  [[nodiscard]] std::string_view key() const {
    return {reinterpret_cast<const char*>(this) + key_offset_, key_size_};
  }

 private:
  friend class CachedSpace;
  friend class KeyValueCore;

  std::uint64_t epoch_ = 0;  // of the last change
  std::uint32_t key_offset_ = 0;
  std::uint32_t key_size_ = 0;
  bool referenced_ = false;
  bool indexed_ = false;
};

/// A space that keeps a node in memory for each key in use. A cached node is the truth about its key, and
/// stays until its last change is in the shard.
class CachedSpace : public Space {
 public:
  ~CachedSpace() override;

  /// A hint that these keys, at most `prefetch_keys`, will be loaded after those of the last few calls.
  void prefetch(std::span<const std::string_view> keys) const;
  [[nodiscard]] bool is_worth_prefetching() const;

 protected:
  UnknownFields unknown_fields_;

  /// Gets a key's node if it is cached, and a cursor if the shard has the key, which it must move past that
  /// key.
  using KeyVisitor = std::function<bool(std::string_view key, CacheNode* node, ShardCursor* cursor)>;

  CachedSpace(Store& store, SpaceTag tag, std::size_t node_size, std::size_t node_alignment);

  CacheNode& fetch(std::string_view key);
  [[nodiscard]] CacheNode* find(std::string_view key) const;
  /// Keeps the node until the open epoch is written.
  void touch(CacheNode& node) {
    if (node.epoch_ != open_epoch()) touch_first(node);
  }
  [[nodiscard]] bool evictable(const CacheNode& node) const {
    return is_written(node.epoch_) && !pinned(node);
  }
  /// Visits keys in order until the visitor returns false. Keys that the visitor adds may be left out.
  void scan_keys(const KeyScan& scan, const KeyVisitor& visit);
  /// Takes up to `steps` further steps round the nodes, and evicts those for which `useless` holds if it can.
  /// True if that ends a lap.
  bool patrol(std::size_t steps, const std::function<bool(CacheNode&)>& useless);
  /// The most derived class calls this from its destructor.
  void destroy_nodes();

  /// Counts memory that hangs from nodes.
  void reweigh(std::size_t before, std::size_t after) { bytes_ += after - before; }
  [[nodiscard]] std::size_t cached_bytes() const override { return bytes_; }
  [[nodiscard]] std::size_t nodes_made() const { return nodes_made_; }
  void on_written() override;
  /// Prefetches what hangs from the node.
  virtual void prefetch_value(const CacheNode& node) const = 0;

  static KeyScan keys_of(const StoreQuery& query);
  static bool covers(const KeyScan& scan, std::string_view key);

 private:
  struct Tables;

  virtual CacheNode* construct(void* memory) = 0;
  virtual void destroy(CacheNode& node) = 0;
  /// False if the shard has nothing for the node.
  virtual bool read_from_shard(CacheNode& node) = 0;
  [[nodiscard]] virtual bool pinned(const CacheNode& node) const = 0;
  /// Called before eviction. True if the shard has rows for the node.
  virtual bool leaves_rows(const CacheNode& node) = 0;
  /// A bound in the shard below the rows of `key` and above those of all smaller keys.
  [[nodiscard]] virtual std::string shard_bound(std::string_view key) const = 0;
  virtual void key_of_row(std::string_view row_key, std::string& key) const = 0;

  void shrink_to(std::size_t bytes) override;
  CacheNode& admit(std::string_view key, std::size_t hash);
  void touch_first(CacheNode& node);
  void add_to_index(CacheNode& node);
  void evict(CacheNode& node);
  void release(CacheNode& node);

  std::unique_ptr<Tables> tables_;
  std::size_t node_size_;
  std::size_t node_alignment_;
  std::size_t bytes_ = 0;
  std::size_t nodes_made_ = 0;
  std::size_t stuck_below_ = 0;  // eviction is not worth trying until bytes_ reaches this, or a write comes
  std::size_t patrol_at_ = 0;
};

}  // namespace millrace::detail
