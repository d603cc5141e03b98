#include "millrace/state/timeline.hpp"

#include <absl/container/btree_map.h>

#include <utility>

namespace millrace::detail {
namespace {

using Position = std::pair<Timestamp, std::int64_t>;

constexpr int longest_walk = 24;

Position position_of(const RowLink& row) { return {row.time, row.sub}; }

}  // namespace

struct RowList::Index : absl::btree_map<Position, RowLink*> {};

RowList::RowList() = default;
RowList::~RowList() = default;

RowLink* RowList::search(Timestamp time, std::int64_t sub) const {
  const Position wanted{time, sub};
  if (wanted < position_of(*first_)) return nullptr;
  if (!index_) {
    RowLink* row = last_;
    for (int step = 0; step < longest_walk; ++step, row = row->previous_) {
      if (position_of(*row) <= wanted) return row;
    }
    index_ = std::make_unique<Index>();
    for (row = first_; row != nullptr; row = row->next_)
      index_->emplace_hint(index_->end(), position_of(*row), row);
  }
  return std::prev(index_->upper_bound(wanted))->second;
}

void RowList::link(RowLink& row, RowLink* previous) {
  row.list_ = this;
  row.previous_ = previous;
  row.next_ = after(previous);
  (previous != nullptr ? previous->next_ : first_) = &row;
  (row.next_ != nullptr ? row.next_->previous_ : last_) = &row;
  if (index_) index_->emplace_hint(index_->end(), position_of(row), &row);
}

void RowList::unlink(RowLink& row) {
  (row.previous_ != nullptr ? row.previous_->next_ : first_) = row.next_;
  (row.next_ != nullptr ? row.next_->previous_ : last_) = row.previous_;
  row.previous_ = row.next_ = nullptr;
  if (index_) index_->erase(position_of(row));
}

}  // namespace millrace::detail
