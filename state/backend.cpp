#include "millrace/state/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <compare>

#include "millrace/proto/errors.hpp"
#include "millrace/proto/prefetch.hpp"
#include "millrace/state/key_head.hpp"
#include "millrace/state/row_format.hpp"

namespace millrace::detail {
namespace {

std::vector<RowChange> read_changes(std::span<const RecordBuffer* const> buffers, std::string_view name) {
  std::size_t count = 0;
  for (const RecordBuffer* buffer : buffers) count += buffer->count();
  std::vector<RowChange> changes;
  changes.reserve(count);
  for (const RecordBuffer* buffer : buffers) {
    RecordView record;
    for (RecordCursor cursor{buffer->bytes()}; cursor.next(record);) {
      if (size_of(record.key) == 0) {
        throw FormatError(fmt::format("the changelog of store '{}' holds a record with no key", name));
      }
      if (record.value) decode_row(*record.value);
      changes.push_back({*record.key, record.value});
    }
  }
  return changes;
}

// Holds the start of a key, so that most comparisons stay within the array that is being sorted.
struct SortKey {
  SortKey(std::string_view key, std::size_t place)
      : words(leading_words<3>(key)),
        size(static_cast<std::uint32_t>(key.size())),
        index(static_cast<std::uint32_t>(place)) {}

  std::array<std::uint64_t, 3> words;
  std::uint32_t size;
  std::uint32_t index;
};

std::vector<RowChange> latest_in_key_order(const std::vector<RowChange>& changes) {
  const auto compare = [&](const SortKey& a, const SortKey& b) {
    for (std::size_t i = 0; i < a.words.size(); ++i) {
      if (a.words[i] != b.words[i]) return a.words[i] <=> b.words[i];
    }
    if (std::min(a.size, b.size) <= sizeof(a.words)) return a.size <=> b.size;
    return changes[a.index].key.compare(changes[b.index].key) <=> 0;
  };
  std::vector<SortKey> keys;
  keys.reserve(changes.size());
  for (const RowChange& change : changes) keys.emplace_back(change.key, keys.size());
  std::ranges::sort(keys, [&](const SortKey& a, const SortKey& b) {
    const auto order = compare(a, b);
    return std::is_eq(order) ? a.index > b.index : std::is_lt(order);
  });

  std::vector<RowChange> latest;
  latest.reserve(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    __builtin_prefetch(&changes[item_ahead(keys, i).index]);
    if (i == 0 || std::is_neq(compare(keys[i - 1], keys[i]))) latest.push_back(changes[keys[i].index]);
  }
  return latest;
}

}  // namespace

std::unique_ptr<ShardCursor> Shard::scan_timeline(std::string_view prefix) const {
  return scan(prefix, after_prefix(prefix), false);
}

ShardInfo Shard::info() const {
  const std::scoped_lock lock{info_mutex_};
  ShardInfo info = info_;
  info.offset = offset_;
  return info;
}

void Shard::write(std::span<const RecordBuffer* const> changes, Offset end) {
  const std::scoped_lock lock{write_mutex_};
  ShardInfo after = info();
  after.offset = end;
  apply(latest_in_key_order(read_changes(changes, after.name)), after);
  offset_ = end;
}

void Shard::wipe() {
  const std::scoped_lock lock{write_mutex_};
  if (offset_ != 0 || !empty()) remove_all();
  offset_ = 0;
}

void Shard::follow(std::string_view changelog_id) {
  if (info().changelog_id == changelog_id) return;
  wipe();
  const std::scoped_lock lock{info_mutex_};
  info_.changelog_id = changelog_id;
}

void Backend::check() {
  const std::scoped_lock lock{mutex_};
  recover();
}

std::shared_ptr<Shard> Backend::shard(std::string_view name, std::int32_t partition,
                                      std::string_view changelog_id) {
  std::unique_lock lock{mutex_};
  recover();
  std::shared_ptr<Shard> shard;
  if (const auto found = shards_.find({std::string{name}, partition}); found != shards_.end()) {
    shard = found->second;
  } else {
    shard = make_shard({std::string{name}, partition, std::string{changelog_id}});
    adopt(shard);
  }
  lock.unlock();
  shard->follow(changelog_id);
  return shard;
}

std::vector<ShardInfo> Backend::shards() const {
  const std::scoped_lock lock{mutex_};
  std::vector<ShardInfo> infos;
  for (const auto& [id, shard] : shards_) {
    if (shard->offset() > 0) infos.push_back(shard->info());
  }
  return infos;
}

void Backend::drop(std::string_view name, std::int32_t partition) {
  std::unique_lock lock{mutex_};
  const auto found = shards_.find({std::string{name}, partition});
  if (found == shards_.end()) return;
  const std::shared_ptr<Shard> shard = found->second;
  lock.unlock();
  shard->wipe();
}

void Backend::adopt(std::shared_ptr<Shard> shard) {
  const ShardInfo info = shard->info();
  shards_[{info.name, info.partition}] = std::move(shard);
}

}  // namespace millrace::detail
