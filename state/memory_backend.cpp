#include <absl/container/btree_map.h>

#include "millrace/state/backend.hpp"
#include "millrace/state/row_format.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t rows_per_copy = 8;

bool same_timeline(std::string_view a, std::string_view b) {
  return is_timeline_row_key(a) && b.starts_with(a.substr(0, a.size() - position_size));
}

class MemoryShard final : public Shard {
 public:
  explicit MemoryShard(ShardInfo info) : Shard(std::move(info)) {}

  bool get(std::string_view key, std::string& value) const override {
    const std::scoped_lock lock{mutex_};
    const auto row = rows_.find(key);
    if (row != rows_.end()) value = row->second;
    return row != rows_.end();
  }

  std::unique_ptr<ShardCursor> scan(std::string_view from, std::string_view until,
                                    bool reverse) const override {
    return std::make_unique<Cursor>(*this, from, until, reverse);
  }

 private:
  // A write invalidates the map's iterators, so this copies a few rows at a time from what is left of the
  // range.
  class Cursor final : public ShardCursor {
   public:
    Cursor(const MemoryShard& shard, std::string_view from, std::string_view until, bool reverse)
        : shard_(shard), from_(from), until_(until), reverse_(reverse) {
      refill();
    }

    bool valid() const override { return at_ < copies_.size(); }
    std::string_view key() const override { return copies_[at_].first; }
    std::string_view value() const override { return copies_[at_].second; }

    void next() override {
      if (++at_ < copies_.size()) return;
      if (reverse_) {
        until_ = copies_.back().first;
      } else {
        from_ = copies_.back().first + '\0';
      }
      refill();
    }

   private:
    void refill() {
      copies_.clear();
      at_ = 0;
      const std::scoped_lock lock{shard_.mutex_};
      const auto& rows = shard_.rows_;
      if (reverse_) {
        copy(std::reverse_iterator{until_.empty() ? rows.end() : rows.lower_bound(until_)}, rows.rend());
      } else {
        copy(rows.lower_bound(from_), rows.end());
      }
    }

    template <class Iterator>
    void copy(Iterator row, const Iterator& end) {
      for (; row != end && row->first >= from_ && (until_.empty() || row->first < until_); ++row) {
        if (copies_.size() >= rows_per_copy && !same_timeline(copies_.back().first, row->first)) return;
        copies_.emplace_back(*row);
      }
    }

    const MemoryShard& shard_;
    std::string from_;
    std::string until_;
    bool reverse_;
    std::vector<std::pair<std::string, std::string>> copies_;
    std::size_t at_ = 0;
  };

  void apply(std::span<const RowChange> changes, const ShardInfo& /*info*/) override {
    const std::scoped_lock lock{mutex_};
    for (const RowChange& change : changes) {
      if (change.value) {
        rows_[change.key] = *change.value;
      } else {
        rows_.erase(change.key);
      }
    }
  }

  void remove_all() override {
    const std::scoped_lock lock{mutex_};
    rows_.clear();
  }

  mutable std::mutex mutex_;
  absl::btree_map<std::string, std::string, std::less<>> rows_;
};

class MemoryBackend final : public Backend {
 public:
  void flush() override {}

 private:
  std::shared_ptr<Shard> make_shard(ShardInfo info) override {
    return std::make_shared<MemoryShard>(std::move(info));
  }
};

}  // namespace

std::shared_ptr<Backend> open_memory_backend() { return std::make_shared<MemoryBackend>(); }

}  // namespace millrace::detail
