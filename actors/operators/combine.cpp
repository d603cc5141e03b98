#include "millrace/actors/operators/combine.hpp"

#include "millrace/state/row_index.hpp"

namespace millrace::detail {

struct PartialIndex::Table : RowIndex<KeyedPartial, &KeyedPartial::key_bytes> {};

PartialIndex::PartialIndex() : table_(std::make_unique<Table>()) {}

PartialIndex::~PartialIndex() = default;

KeyedPartial* PartialIndex::find(std::string_view key) const { return table_->find(key, KeyHash{}(key)); }

void PartialIndex::add(KeyedPartial& partial) { table_->add(partial, KeyHash{}(partial.key_bytes)); }

bool PartialIndex::is_worth_prefetching() const { return table_->is_worth_prefetching(); }

void PartialIndex::prefetch(std::span<const std::string_view> keys) const {
  table_->prefetch(keys, KeyHash{}, nullptr);
}

void PartialIndex::clear() { table_->clear(); }

}  // namespace millrace::detail
