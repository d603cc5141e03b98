#include "millrace/app/monitor/row_pager.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>

namespace millrace::detail {
namespace {

constexpr std::size_t page_bytes = 4 << 20;

std::string cursor_of(const StoreRow& row) {
  std::string bytes;
  append_big_endian(bytes, row.time);
  append_big_endian(bytes, row.sub);
  return absl::WebSafeBase64Escape(bytes + row.key);
}

StoreRow row_of(const std::string& cursor) {
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(cursor, &bytes) || bytes.size() < 2 * sizeof(Timestamp))
    throw FormatError{"the parameter 'after' is not what a page gave as 'next'"};
  ByteReader reader{bytes};
  StoreRow row;
  row.time = reader.big_endian<Timestamp>();
  row.sub = reader.big_endian<std::int64_t>();
  row.key = reader.rest();
  return row;
}

/// Narrows the query as far as its bounds can say. Some rows up to the last one may still come.
void start_at(const StoreRow& last, StoreKind kind, StoreQuery& query) {
  if (!query.key) {
    (query.reverse ? query.to : query.from) = last.key;
  } else if (kind != StoreKind::key_value && !query.as_of) {
    (query.reverse ? query.time_to : query.time_from) = last.time;
  }
}

}  // namespace

RowPage read_page(const StoreAccess& access, PageQuery query) {
  const std::size_t size = query.rows.limit;
  const std::optional<StoreRow> last =
      query.after.empty() ? std::nullopt : std::optional{row_of(query.after)};
  if (last) start_at(*last, access.spec->kind, query.rows);
  const auto is_unwanted = [&](const StoreRow& row) {
    if (row.sub > query.latest_start) return true;
    if (!last) return false;
    const auto order = std::tie(row.key, row.time, row.sub) <=> std::tie(last->key, last->time, last->sub);
    return query.rows.reverse ? std::is_gteq(order) : std::is_lteq(order);
  };

  // One row more tells whether there is another page, and one makes up for the last page's last.
  query.rows.limit = size + 2;
  query.rows.max_bytes = page_bytes;
  RowPage page;
  bool was_cut = false;
  while (true) {
    page.rows = access.first_rows(query.rows);
    was_cut = is_cut(page.rows);
    const bool has_all = !was_cut && page.rows.size() < query.rows.limit;
    std::erase_if(page.rows, is_unwanted);
    if (has_all || page.rows.size() > (was_cut ? 0 : size)) break;
    if (was_cut && query.rows.max_bytes >= largest_answer) {
      throw FormatError{fmt::format(
          "this page lies behind over {} MiB of rows that don't match; give a key, or a later 'time_from'",
          largest_answer >> 20)};
    }
    (was_cut ? query.rows.max_bytes : query.rows.limit) *= 4;
  }
  std::size_t kept = 0;
  for (std::size_t bytes = 0; kept < std::min(size, page.rows.size()) && bytes <= page_bytes; ++kept)
    bytes += weight_of(page.rows[kept]);
  if (was_cut || kept < page.rows.size()) page.next = cursor_of(page.rows[kept - 1]);
  page.rows.resize(kept);
  return page;
}

}  // namespace millrace::detail
