#include "millrace/runtime/log/embedded/readers.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "millrace/runtime/log/embedded/tables.hpp"
#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {

class EmbeddedReaders::PartitionReader final : public Reader {
 public:
  PartitionReader(EmbeddedReaders& owner, const TopicPartition& partition, Offset from,
                  std::function<void()> wake)
      : owner_(owner), wake_(std::move(wake)), position_(from) {
    const std::scoped_lock lock{owner_.mutex_};
    entry_ = owner_.readers_.emplace(partition, this);
  }

  PartitionReader(const PartitionReader&) = delete;
  PartitionReader& operator=(const PartitionReader&) = delete;

  ~PartitionReader() override {
    const std::scoped_lock lock{owner_.mutex_};
    owner_.readers_.erase(entry_);
  }

  std::span<const LogRecord> poll(std::size_t max_records, std::size_t max_bytes) override {
    records_.clear();
    take(max_records, max_bytes);
    while (records_.empty() && max_records > 0 && load()) take(max_records, max_bytes);
    return records_;
  }

  [[nodiscard]] Offset position() const override { return position_; }

  [[nodiscard]] bool waiting() const { return waiting_; }

  [[nodiscard]] bool has_news(Sqlite& sql) const {
    const auto row = find_partition(sql, entry_->first);
    return !row || row->id != id_ || row->end != position_;
  }

  void wake() {
    if (waiting_.exchange(false) && wake_) wake_();
  }

 private:
  // False at the partition's end.
  bool load() {
    const TopicPartition& partition = entry_->first;
    waiting_ = true;  // before looking, or a commit could slip in between
    owner_.database_.read([&](Sqlite& sql) {
      const PartitionRow row = get_partition(sql, partition);
      if (id_ != 0 && id_ != row.id) throw SetupError{name_of(partition) + " was deleted and made again"};
      id_ = row.id;
      if (position_ < row.start || position_ > row.end) throw_gap(partition, position_, row.start, row.end);
      batches_ = load_batches(sql, row, position_);
    });
    if (batches_.empty()) return false;
    waiting_ = false;
    batch_ = 0;
    cursor_.emplace(batches_.front());
    return true;
  }

  void take(std::size_t max_records, std::size_t max_bytes) {
    LogRecord record;
    for (std::size_t bytes = 0; cursor_ && records_.size() < max_records;) {
      if (!cursor_->next(record)) {
        cursor_.reset();
        position_.store(batches_[batch_].end, std::memory_order_relaxed);
        if (++batch_ < batches_.size()) cursor_.emplace(batches_[batch_]);
      } else if (record.offset >= position_.load(std::memory_order_relaxed)) {
        records_.push_back(record);
        position_.store(record.offset + 1, std::memory_order_relaxed);
        bytes += record.payload_size();
        if (bytes >= max_bytes) return;
      }
    }
  }

  EmbeddedReaders& owner_;
  std::multimap<TopicPartition, PartitionReader*>::iterator entry_;
  std::function<void()> wake_;
  std::atomic<bool> waiting_ = false;
  std::atomic<PartitionId> id_ = 0;  // 0 until the first poll
  std::atomic<Offset> position_;
  std::vector<StoredBatch> batches_;
  std::size_t batch_ = 0;
  std::optional<BatchCursor> cursor_;
  std::vector<LogRecord> records_;
};

std::unique_ptr<Reader> EmbeddedReaders::open(const TopicPartition& partition, Offset from,
                                              std::function<void()> wake) {
  if (const LockFile* file = database_.lock_file()) {
    const std::scoped_lock lock{mutex_};
    if (!watcher_) watcher_.emplace(*file, [this] { wake_changed(); });
  }
  return std::make_unique<PartitionReader>(*this, partition, from, std::move(wake));
}

void EmbeddedReaders::wake(std::span<const Append> appends) {
  const std::scoped_lock lock{mutex_};
  for (const Append& append : appends) {
    if (append.records->empty()) continue;
    const auto [first, last] = readers_.equal_range(append.to);
    std::for_each(first, last, [](const auto& entry) { entry.second->wake(); });
  }
}

void EmbeddedReaders::wake_changed() {
  const std::scoped_lock lock{mutex_};
  std::vector<PartitionReader*> woken;
  for (const auto& [partition, reader] : readers_) {
    if (reader->waiting()) woken.push_back(reader);
  }
  if (woken.empty()) return;
  try {
    std::vector<PartitionReader*> changed;
    database_.read([&](Sqlite& sql) {
      std::ranges::copy_if(woken, std::back_inserter(changed),
                           [&](auto* reader) { return reader->has_news(sql); });
    });
    woken = std::move(changed);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // All are woken, and meet the error in their own polls.
  }
  for (PartitionReader* reader : woken) reader->wake();
}

}  // namespace millrace::detail
