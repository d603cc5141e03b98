#include "millrace/state/timer_space.hpp"

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_set.h>

#include <deque>

#include "millrace/proto/prefetch.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/cached_space.hpp"
#include "millrace/state/change_list.hpp"
#include "millrace/state/journal.hpp"
#include "millrace/state/key_hash.hpp"
#include "millrace/state/key_head.hpp"
#include "millrace/state/row_format.hpp"

namespace millrace::detail {
namespace {

constexpr std::size_t entry_overhead = 144;
constexpr std::size_t bytes_per_load = 128 << 10;
constexpr std::size_t id_offset = sizeof(SpaceTag) + sizeof(Timestamp);

Timestamp due_of(std::string_view row_key) { return read_ordered(row_key.substr(sizeof(SpaceTag))); }

struct Probe : KeyProbe {
  Timestamp due;
};

}  // namespace

// These two are outside the unnamed namespace because TimerSpace::Entries, which uses them, has external
// linkage.
template <class Entry>
struct TimerSlot : KeyHead {
  explicit TimerSlot(std::unique_ptr<Entry> given)
      : KeyHead(given->id), due(given->due), entry(std::move(given)) {}
  [[nodiscard]] std::string_view key() const { return entry->id; }

  Timestamp due;
  std::unique_ptr<Entry> entry;
};

struct TimerOrder : KeyOrder {
  bool operator()(const auto& left, const auto& right) const {
    return left.due != right.due ? left.due < right.due : KeyOrder{}(left, right);
  }
};

struct TimerSpace::Entry : Timer {
  [[nodiscard]] std::size_t weight() const { return entry_overhead + id.size() + payload.size(); }
  [[nodiscard]] std::size_t row_size() const {
    return row_header_size + id_offset + id.size() + payload.size();
  }

  std::uint64_t epoch = 0;          // of the last change
  std::uint32_t change_number = 0;  // its place among the open epoch's changes, from 1
  bool logged = false;
  bool may_replace_row = false;  // it was set without a look at the shard
};

struct TimerSpace::Entries : absl::btree_set<TimerSlot<Entry>, TimerOrder> {
  /// The entry, and whether it is new. Most are due after all the others.
  std::pair<Entry&, bool> add(Timestamp due, std::string_view id) {
    const std::size_t size_before = size();
    Entry& entry = *insert(end(), TimerSlot{std::make_unique<Entry>(Timer{due, std::string{id}})})->entry;
    return {entry, size() > size_before};
  }
};

// The tombstones that the shard does not have yet, oldest first.
struct TimerSpace::Removals {
  struct Removal {
    std::string key;
    std::uint64_t epoch;
  };

  // Most queues fit in memory and never ask, so the set is filled on demand.
  bool contains(std::string_view key) {
    for (; indexed < log.size(); ++indexed) keys.insert(log[indexed].key);
    return keys.contains(key);
  }

  std::deque<Removal> log;
  std::size_t unsealed = 0;
  absl::flat_hash_set<std::string_view, KeyHash, std::equal_to<>> keys;
  std::size_t indexed = 0;
};

TimerSpace::TimerSpace(Store& store, SpaceTag tag, const CachedSpace* rows)
    : Space(store, tag),
      entries_(std::make_unique<Entries>()),
      unloaded_from_(this->tag()),
      removals_(std::make_unique<Removals>()),
      rows_(rows) {
  load_more();
}

TimerSpace::~TimerSpace() = default;

const std::string& TimerSpace::row_key(Timestamp due, std::string_view id) const {
  append_ordered(key_scratch_.assign(tag()), due);
  return key_scratch_.append(id);
}

bool TimerSpace::is_loaded(Timestamp due, std::string_view id) const {
  return !unloaded_from_ || row_key(due, id) < *unloaded_from_;
}

void TimerSpace::set(Timestamp due, std::string_view id, std::string_view payload) {
  if (is_recorded()) {
    check_row(id_offset + id.size(), payload);
    note_in_journal(due, id);
  }
  const auto [entry, is_new] = entries_->add(due, id);
  if (is_new) {
    entry.may_replace_row = !is_loaded(due, id);
  } else {
    bytes_ -= entry.weight();
  }
  entry.payload = payload;
  entry.epoch = open_epoch();
  bytes_ += entry.weight();
  next_due_ = std::min(next_due_, due);
  if (entry.change_number != 0) return;
  changed_.push_back(&entry);
  entry.change_number = static_cast<std::uint32_t>(changed_.size());
  unsealed_bytes_ += entry.row_size();
}

void TimerSpace::note_in_journal(Timestamp due, std::string_view id) {
  NullableBytes before;
  if (const auto slot = entries_->find(Probe{KeyProbe{id}, due}); slot != entries_->end()) {
    before = journal()->keep(slot->entry->payload);
  } else if (std::string row; !is_loaded(due, id) && in_shard(due, id, row)) {
    before = journal()->keep(decode_row(row).bytes.value_or(""));
  }
  journal()->note([this, before, due, kept = journal()->keep(id).value_or("")] {
    if (before) return set(due, kept, *before);
    cancel(due, kept);
  });
}

bool TimerSpace::in_shard(Timestamp due, std::string_view id, std::string& row) const {
  const std::string& key = row_key(due, id);
  return !removals_->contains(key) && shard().get(key, row);
}

bool TimerSpace::contains(Timestamp due, std::string_view id) const {
  std::string row;
  return entries_->contains(Probe{KeyProbe{id}, due}) || (!is_loaded(due, id) && in_shard(due, id, row));
}

bool TimerSpace::cancel(Timestamp due, std::string_view id) {
  if (is_recorded()) note_in_journal(due, id);
  if (const auto slot = entries_->find(Probe{KeyProbe{id}, due}); slot != entries_->end()) {
    note_removed(*slot->entry);
    entries_->erase(slot);
    update_next_due();
    return true;
  }
  if (std::string row; is_loaded(due, id) || !in_shard(due, id, row)) return false;
  log_removal(due, id);
  return true;
}

std::optional<Timer> TimerSpace::pop_first(Timestamp up_to) {
  const auto first = [this]() -> Entry& { return *entries_->begin()->entry; };
  while (unloaded_from_ && next_due_ <= up_to && (entries_->empty() || !is_loaded(first().due, first().id)))
    load_more();
  if (entries_->empty() || next_due_ > up_to) return std::nullopt;
  if (pops_++ % prefetch_keys == 0) prefetch_next();
  if (is_recorded()) note_in_journal(first().due, first().id);
  note_removed(first());
  Timer timer = std::move(static_cast<Timer&>(first()));
  entries_->erase(entries_->begin());
  update_next_due();
  return timer;
}

// First the entries, and a round later the rows that their ids lead to.
void TimerSpace::prefetch_next() {
  constexpr std::size_t distance = 48;
  if (entries_->size() < distance + (2 * prefetch_keys)) return;
  std::array<std::string_view, prefetch_keys> ids;
  auto slot = std::next(entries_->begin(), distance);
  for (std::string_view& id : ids) id = (slot++)->key();
  for (std::size_t ahead = 0; ahead < prefetch_keys; ++ahead) prefetch_start((slot++)->entry.get());
  if (rows_ != nullptr && rows_->is_worth_prefetching()) rows_->prefetch(ids);
}

void TimerSpace::note_removed(Entry& entry) {
  if (std::string row; entry.logged || (entry.may_replace_row && in_shard(entry.due, entry.id, row)))
    log_removal(entry.due, entry.id);
  if (entry.change_number != 0) unsealed_bytes_ -= std::min(unsealed_bytes_, entry.row_size());
  delist(changed_, &entry, [](Entry* listed) -> std::uint32_t& { return listed->change_number; });
  bytes_ -= entry.weight();
}

void TimerSpace::log_removal(Timestamp due, std::string_view id) {
  removals_->log.push_back({row_key(due, id), open_epoch()});
  ++removals_->unsealed;
  unsealed_bytes_ += id_offset + id.size();
}

// Always reads on from unloaded_from_, so it never steps over the tombstones of popped entries.
void TimerSpace::load_more() {
  const auto cursor = shard().scan(*unloaded_from_, after_prefix(tag()), false);
  const std::size_t enough = bytes_ + std::min(bytes_per_load, budget() / 4);
  for (; cursor->valid() && bytes_ <= enough; cursor->next()) {
    if (removals_->contains(cursor->key())) continue;
    const auto [entry, is_new] = entries_->add(due_of(cursor->key()), cursor->key().substr(id_offset));
    if (!is_new) continue;
    entry.payload = decode_row(cursor->value()).bytes.value_or("");
    entry.logged = true;
    bytes_ += entry.weight();
  }
  unloaded_from_ = cursor->valid() ? std::optional<std::string>{cursor->key()} : std::nullopt;
  can_shrink_ = true;
  update_next_due();
}

void TimerSpace::update_next_due() {
  next_due_ = entries_->empty() ? end_of_time : entries_->begin()->due;
  if (unloaded_from_) next_due_ = std::min(next_due_, due_of(*unloaded_from_));
}

// Tombstones go first, since an entry may have been set again after its removal.
void TimerSpace::seal(EpochWriter& out) {
  const auto& log = removals_->log;
  for (std::size_t i = log.size() - std::exchange(removals_->unsealed, 0); i < log.size(); ++i)
    out.remove(log[i].key);
  for (std::size_t index = 0; Entry* entry : changed_) {
    prefetch_start(item_ahead(changed_, index++));
    out.put(row_key(entry->due, entry->id), {entry->payload});
    entry->logged = true;
    entry->change_number = 0;
  }
  changed_.clear();
  unsealed_bytes_ = 0;
}

std::size_t TimerSpace::cached_bytes() const { return bytes_ + removals_->log.size() * entry_overhead; }

void TimerSpace::on_written() {
  removals_->keys.clear();
  removals_->indexed = 0;
  auto& log = removals_->log;
  while (!log.empty() && is_written(log.front().epoch)) log.pop_front();
  can_shrink_ = true;
}

// The entries that are due last leave first.
void TimerSpace::shrink_to(std::size_t bytes) {
  if (!can_shrink_) return;
  for (auto slot = entries_->end(); slot != entries_->begin() && cached_bytes() > bytes;) {
    const Entry& entry = *(--slot)->entry;
    if (!is_written(entry.epoch)) continue;
    if (is_loaded(entry.due, entry.id)) unloaded_from_ = row_key(entry.due, entry.id);
    bytes_ -= entry.weight();
    slot = entries_->erase(slot);
  }
  can_shrink_ = cached_bytes() <= bytes;
  update_next_due();
}

}  // namespace millrace::detail
