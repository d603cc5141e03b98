#include "millrace/state/key_value_space.hpp"

#include "millrace/proto/prefetch.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/journal.hpp"
#include "millrace/state/row_format.hpp"
#include "millrace/state/row_size.hpp"

namespace millrace::detail {

void KeyValueCore::enlist(KeyValueEntry& entry) {
  touch(entry);
  changed_.push_back(&entry);
}

void KeyValueCore::note_in_journal(KeyValueEntry& entry) {
  journal()->note(
      [this, &entry, bytes = journal()->keep(view(entry, value_scratch_)), timestamp = entry.timestamp] {
        assign(entry, bytes);
        entry.timestamp = timestamp;
      },
      [this, &entry] {
        if (entry.epoch_ == open_epoch())
          check_row(tag().size() + entry.key().size(), view(entry, value_scratch_));
      });
}

void KeyValueCore::note_number_in_journal(KeyValueEntry& entry, void* address, std::size_t size,
                                          std::size_t stored_size) {
  const std::span value{static_cast<std::byte*>(address), size};
  std::array<std::byte, sizeof(std::optional<long double>)> before{};
  std::ranges::copy(value, before.begin());
  journal()->note(
      [&entry, value, before, timestamp = entry.timestamp] {
        std::copy_n(before.begin(), value.size(), value.begin());
        entry.timestamp = timestamp;
      },
      [this, &entry, stored_size] {
        if (entry.epoch_ == open_epoch()) check_row(tag().size() + entry.key().size() + stored_size, {});
      });
}

void KeyValueCore::weigh(KeyValueEntry& entry, std::size_t value_size) {
  reweigh(entry.value_size_, value_size);
  entry.value_size_ = static_cast<std::uint32_t>(value_size);
}

void KeyValueCore::seal(EpochWriter& out) {
  if (changed_.empty()) return;
  const std::size_t size_before = out.size();
  for (std::size_t index = 0; KeyValueEntry* entry : changed_) {
    prefetch_start(item_ahead(changed_, index, 2));
    prefetch_value(*item_ahead(changed_, index++));
    const NullableBytes bytes =
        unknown_fields_.write_row(entry, [&] { return view(*entry, value_scratch_); });
    const bool has_row = bytes || (deletions_ == Deletions::keep_timestamp && entry->timestamp != no_time);
    key_scratch_.assign(tag()).append(entry->key());
    if (has_row) {
      out.put(key_scratch_, {bytes, entry->timestamp});
    } else if (entry->logged_) {
      out.remove(key_scratch_);
    }
    entry->logged_ = has_row;
    weigh(*entry, size_of(bytes));
  }
  typical_row_size_ = std::max(row_header_size, (out.size() - size_before) / changed_.size());
  changed_.clear();
}

std::size_t KeyValueCore::unsealed_bytes() {
  return estimate_bytes(changed_, typical_row_size_, [this](const KeyValueEntry& row) {
    return row_header_size + row.key().size() + size_of(view(row, value_scratch_));
  });
}

bool KeyValueCore::read_from_shard(CacheNode& node) {
  if (!shard().get(key_scratch_.assign(tag()).append(node.key()), value_scratch_)) return false;
  auto& entry = static_cast<KeyValueEntry&>(node);
  const RowValue row = decode_row(value_scratch_);
  unknown_fields_.read_row(&entry, [&] { assign(entry, row.bytes); });
  entry.timestamp = row.timestamp;
  entry.logged_ = true;
  weigh(entry, size_of(row.bytes));
  return true;
}

bool KeyValueCore::pinned(const CacheNode& node) const {
  return static_cast<const KeyValueEntry&>(node).mark != 0;
}

bool KeyValueCore::leaves_rows(const CacheNode& node) {
  return static_cast<const KeyValueEntry&>(node).logged_;
}

void KeyValueCore::destroy(CacheNode& node) {
  auto& entry = static_cast<KeyValueEntry&>(node);
  weigh(entry, 0);
  unknown_fields_.forget_row(&entry);
  destroy_entry(entry);
}

std::string KeyValueCore::shard_bound(std::string_view key) const { return std::string{tag()}.append(key); }

void KeyValueCore::key_of_row(std::string_view row_key, std::string& key) const {
  key = row_key.substr(tag().size());
}

void KeyValueCore::scan_bytes(const KeyScan& scan, const RowVisitor& visit) {
  std::string scratch;
  scan_keys(scan, [&](std::string_view key, CacheNode* node, ShardCursor* cursor) {
    const auto* entry = static_cast<const KeyValueEntry*>(node);
    const RowValue row =
        entry != nullptr ? RowValue{view(*entry, scratch), entry->timestamp} : decode_row(cursor->value());
    if (row.bytes && !visit(key, *row.bytes, row.timestamp)) return false;
    if (cursor != nullptr) cursor->next();
    return true;
  });
}

std::vector<StoreRow> KeyValueCore::answer(const StoreQuery& query) {
  AnswerRows rows{query};
  const auto add = [&](std::string_view key, std::string_view value, Timestamp timestamp) {
    return rows.add({std::string{key}, std::string{value}, timestamp});
  };
  if (!query.key) {
    scan_bytes(keys_of(query), add);
  } else if (covers(keys_of(query), *query.key)) {
    const auto& entry = static_cast<const KeyValueEntry&>(fetch(*query.key));
    if (const NullableBytes bytes = view(entry, value_scratch_)) add(*query.key, *bytes, entry.timestamp);
  }
  return rows.take();
}

}  // namespace millrace::detail
