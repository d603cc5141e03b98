#include "millrace/state/store.hpp"

#include <fmt/core.h>

#include "millrace/proto/errors.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/journal.hpp"
#include "millrace/state/row_format.hpp"
#include "millrace/state/space.hpp"

namespace millrace::detail {

Store::Store(std::shared_ptr<Shard> shard, std::shared_ptr<CacheBudget> budget, std::size_t row_limit)
    : shard_(std::move(shard)),
      budget_(std::move(budget)),
      name_(shard_->info().name),
      row_limit_(row_limit) {
  ++budget_->stores_;
}

Store::~Store() { --budget_->stores_; }

SealedEpoch Store::seal(Timestamp timestamp) {
  shard_->check();
  SealedEpoch sealed;
  sealed.changes.reserve(unsealed_bytes() * 9 / 8);
  EpochWriter out{sealed.changes, timestamp, row_limit_, name_};
  for (Space* space : spaces_) space->seal(out);
  if (!sealed.changes.empty()) {
    sealed.number = ++last_number_;
    unwritten_.push_back({open_epoch_, sealed.number, out.size()});
    unwritten_bytes_ += out.size();
  }
  ++open_epoch_;
  trim();
  return sealed;
}

// A read from the shard costs about as much as this many hits, so few misses are worth much memory.
std::size_t Store::share() const {
  constexpr std::size_t hits_per_read = 128;
  return budget_->share(reloaded_bytes_ * hits_per_read);
}

void Store::trim() {
  notice_writes();
  const std::size_t share = this->share();
  const std::size_t cached = cached_bytes();
  if (cached > share) {
    // Going an eighth below the share makes evictions come in runs.
    const double kept = 0.875 * static_cast<double>(share) / static_cast<double>(cached);
    for (Space* space : spaces_) {
      space->shrink_to(static_cast<std::size_t>(kept * static_cast<double>(space->cached_bytes())));
    }
  }
  if (unwritten_bytes_ > share / 4 || cached_bytes() > share) progress_->wanted_ = last_number_;
}

void Store::notice_writes() {
  const std::uint64_t written_number = progress_->written();
  for (; !unwritten_.empty() && unwritten_.front().number <= written_number; unwritten_.pop_front()) {
    unwritten_bytes_ -= unwritten_.front().bytes;
  }
  const std::uint64_t written = (unwritten_.empty() ? open_epoch_ : unwritten_.front().epoch) - 1;
  if (written == written_) return;
  written_ = written;
  for (Space* space : spaces_) space->on_written();
}

std::size_t Store::unsealed_bytes() const {
  std::size_t bytes = 0;
  for (Space* space : spaces_) bytes += space->unsealed_bytes();
  return bytes;
}

std::size_t Store::cached_bytes() const {
  std::size_t bytes = 0;
  for (const Space* space : spaces_) bytes += space->cached_bytes();
  return bytes;
}

std::vector<StoreRow> Store::answer(const StoreQuery& query) {
  for (Space* space : spaces_) {
    if (space->tag_ == main_space) return query.limit > 0 ? space->answer(query) : std::vector<StoreRow>{};
  }
  throw SetupError(fmt::format("store '{}' has no rows that can be queried", name_));
}

Space::Space(Store& store, SpaceTag tag) : store_(store), tag_(static_cast<char>(tag)) {
  for (const Space* other : store.spaces_) {
    if (other->tag_ == tag_)
      throw SetupError(fmt::format("store '{}' has two spaces tagged {}", store.name_, tag));
  }
  store.spaces_.push_back(this);
}

Space::~Space() { std::erase(store_.spaces_, this); }

bool Space::is_recording() const { return journal()->recording(); }

void Space::check_row(std::size_t key_size, NullableBytes value) const {
  const std::size_t size = key_size + row_header_size + size_of(value);
  if (size > store_.row_limit_) throw_row_too_large(store_.name_, size, store_.row_limit_);
}

bool Space::has_rows_in_shard() const { return shard().scan(tag(), after_prefix(tag()), false)->valid(); }

}  // namespace millrace::detail
