#include "millrace/proto/structs/unknown_fields.hpp"

#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "millrace/proto/structs/stored_merge.hpp"

namespace millrace::detail {
namespace {

/// The top-level structs in one row's value, in the order of their serialization.
using StructsByType = std::map<const Type*, std::vector<std::string>>;

class ScopedStoredObserver {
 public:
  explicit ScopedStoredObserver(StoredObserver observer) : observer_(std::move(observer)) {
    stored_codec_state.observer = &observer_;
  }
  ScopedStoredObserver(const ScopedStoredObserver&) = delete;
  ScopedStoredObserver& operator=(const ScopedStoredObserver&) = delete;
  ~ScopedStoredObserver() { stored_codec_state.observer = nullptr; }

 private:
  StoredObserver observer_;
};

StructsByType collect_structs(const std::function<void()>& run_serde) {
  StructsByType structs;
  const ScopedStoredObserver scope{
      [&](const Type& type, std::string_view record) { return structs[&type].emplace_back(record); }};
  run_serde();
  return structs;
}

/// Returns null if no struct has unknown fields.
const Type* find_type_with_unknown_fields(const StructsByType& structs) {
  for (const auto& [type, records] : structs) {
    for (const std::string& record : records) {
      if (strip_unknown_fields(*type, record) != record) return type;
    }
  }
  return nullptr;
}

}  // namespace

struct UnknownFields::Rows : std::unordered_map<const void*, StructsByType> {};

UnknownFields::UnknownFields() = default;
UnknownFields::~UnknownFields() = default;

void UnknownFields::capture_row(const void* row, const std::function<void()>& deserialize) {
  StructsByType structs = collect_structs(deserialize);
  if (find_type_with_unknown_fields(structs) == nullptr) return;
  if (!rows_) rows_ = std::make_unique<Rows>();
  (*rows_)[row] = std::move(structs);
}

NullableBytes UnknownFields::merge_row(const void* row, const std::function<NullableBytes()>& serialize) {
  const auto captured = rows_->find(row);
  if (captured == rows_->end()) return serialize();

  StructsByType structs = collect_structs(serialize);
  for (auto& [type, records] : structs)
    records = merge_unknown_fields(*type, captured->second[type], std::move(records), ValueOrder::fixed);

  std::map<const Type*, std::size_t> written_counts;
  const ScopedStoredObserver scope{[&](const Type& type, std::string_view /*record*/) {
    return structs.at(&type).at(written_counts[&type]++);
  }};
  const NullableBytes bytes = serialize();
  if (find_type_with_unknown_fields(structs) == nullptr) {
    erase_row(row);
  } else {
    captured->second = std::move(structs);
  }
  return bytes;
}

void UnknownFields::erase_row(const void* row) {
  rows_->erase(row);
  if (rows_->empty()) rows_.reset();
}

void UnknownFields::throw_if_captured(const void* row) const {
  const auto captured = rows_->find(row);
  if (captured == rows_->end()) return;
  throw_unknown_fields(*find_type_with_unknown_fields(captured->second),
                       "moving its value to another window");
}

}  // namespace millrace::detail
