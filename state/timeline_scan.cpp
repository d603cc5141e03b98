#include "millrace/state/backend.hpp"
#include "millrace/state/row_format.hpp"
#include "millrace/state/timeline_space.hpp"

// A key's rows are copied before any is visited, so that the visitor can change them.
namespace millrace::detail {
namespace {

constexpr std::size_t usual_rows = 12;

}  // namespace

// Starts from the end that is visited first, so that a small limit costs little however many rows there are.
void TimelineCore::copy_cached(const RowList& rows, const StoreQuery& query, CopiedRows& copies) const {
  copies.clear();
  const bool descends = query.reverse || query.as_of;
  const Timestamp latest = query.as_of.value_or(query.time_to);
  const RowLink* row = descends ? rows.at_or_before(latest, last_sub)
                       : query.time_from == start_of_time
                           ? rows.first_
                           : rows.after(rows.at_or_before(query.time_from - 1, last_sub));
  std::string scratch;
  for (; row != nullptr && row->time >= query.time_from && row->time <= latest && copies.size() < query.limit;
       row = descends ? row->previous_ : row->next_) {
    const Timestamp expiry = expiry_of(row);
    const NullableBytes bytes = expiry < horizon_ ? std::nullopt : view(*row, scratch);
    if (bytes) copies.push_back({row->time, row->sub, row->timestamp, std::string{*bytes}, expiry});
    if (query.as_of) break;
  }
  if (descends) std::reverse(copies.begin(), copies.end());
}

// Takes all the rows of the cursor's key, whichever way it runs, and leaves them ascending.
void TimelineCore::copy_stored(ShardCursor& cursor, bool with_values, CopiedRows& copies) const {
  copies.clear();
  const std::string prefix{TimelineRowKey{cursor.key()}.prefix};
  for (; cursor.valid() && cursor.key().starts_with(prefix); cursor.next()) {
    const TimelineRowKey key{cursor.key()};
    const RowValue value = decode_row(cursor.value());
    CopiedRow& copy = copies.emplace_back(CopiedRow{key.time, key.sub, value.timestamp, std::nullopt, 0});
    if (value.bytes) copy.value.emplace(with_values ? *value.bytes : std::string_view{});
  }
  if (std::pair{copies.front().time, copies.front().sub} > std::pair{copies.back().time, copies.back().sub}) {
    std::reverse(copies.begin(), copies.end());
  }
  for (std::size_t i = 0; i < copies.size(); ++i) {
    const Timestamp next_time = i + 1 < copies.size() ? copies[i + 1].time : end_of_time;
    copies[i].expiry = expiry_of(copies[i].time, copies[i].value.has_value(), next_time);
  }
}

bool TimelineCore::visit_copies(std::string_view key, CopiedRows& copies, const StoreQuery& query,
                                const RowVisitor& visit) const {
  if (query.as_of) {
    while (!copies.empty() && copies.back().time > *query.as_of) copies.pop_back();
    if (!copies.empty()) copies.erase(copies.begin(), copies.end() - 1);
  }
  if (query.reverse) std::reverse(copies.begin(), copies.end());
  for (CopiedRow& copy : copies) {
    if (!copy.value || copy.expiry < horizon_ || copy.time < query.time_from || copy.time > query.time_to)
      continue;
    StoreRow row{std::string{key}, std::move(*copy.value), copy.timestamp, copy.time, copy.sub};
    if (!visit(row)) return false;
  }
  return true;
}

void TimelineCore::scan_bytes(const StoreQuery& query, const RowVisitor& visit) {
  if (query.limit == 0) return;
  std::size_t visited = 0;
  const RowVisitor counted = [&](StoreRow& row) { return visit(row) && ++visited < query.limit; };
  CopiedRows copies;
  copies.reserve(usual_rows);
  const auto visit_key = [&](std::string_view key, CacheNode* node, ShardCursor* cursor) {
    if (cursor != nullptr) copy_stored(*cursor, node == nullptr, copies);
    if (node != nullptr) copy_cached(static_cast<RowList&>(*node), query, copies);
    return visit_copies(key, copies, query, counted);
  };
  if (!query.key) {
    scan_keys(keys_of(query), visit_key);
  } else if (covers(keys_of(query), *query.key)) {
    visit_key(*query.key, &load_rows(*query.key), nullptr);
  }
}

std::vector<StoreRow> TimelineCore::answer(const StoreQuery& query) {
  AnswerRows rows{query};
  scan_bytes(query, [&](StoreRow& row) { return rows.add(std::move(row)); });
  return rows.take();
}

}  // namespace millrace::detail
