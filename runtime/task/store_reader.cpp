#include "millrace/runtime/task/store_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace millrace::detail {
namespace {

using Rows = std::vector<StoreRow>;

// Each answer waits for a commit, and tasks that are asked together share one.
constexpr std::size_t most_asked_at_once = 16;

/// Takes the partitions from `next` on, except `skipped`.
std::vector<AwaitRows> ask_some(const StoreAccess& access, const StoreQuery& query, std::int32_t& next,
                                std::int32_t skipped = -1) {
  std::vector<AwaitRows> answers;
  for (; next < access.partitions && answers.size() < most_asked_at_once; ++next) {
    if (next != skipped) answers.push_back(access.ask(next, query));
  }
  return answers;
}

// A key is nearly always where Java would put it, but another producer or a processor may have put it
// elsewhere.
Rows rows_of_key(const StoreAccess& access, const StoreQuery& query) {
  const std::int32_t likely = partition_for(*query.key, access.partitions);
  Rows rows = access.ask(likely, query)();
  for (std::int32_t next = 0; rows.empty() && next < access.partitions;) {
    for (const AwaitRows& answer : ask_some(access, query, next, likely)) {
      if (rows.empty()) rows = answer();
    }
  }
  return rows;
}

std::size_t weight_of_all(const Rows& rows) {
  std::size_t weight = 0;
  for (const StoreRow& row : rows) weight += weight_of(row);
  return weight;
}

bool precedes(const StoreRow& left, const StoreRow& right, const StoreQuery& query) {
  const auto order = std::tie(left.key, left.time, left.sub) <=> std::tie(right.key, right.time, right.sub);
  return query.reverse ? std::is_gt(order) : std::is_lt(order);
}

// A global table is in the order of its topic's form of the keys.
void put_in_order(Rows& rows, const StoreQuery& query) {
  const auto order = [&](const StoreRow& left, const StoreRow& right) {
    return precedes(left, right, query);
  };
  if (std::ranges::is_sorted(rows, order)) return;
  const bool was_cut = std::exchange(rows.back().cuts_answer, false);
  std::ranges::sort(rows, order);
  rows.back().cuts_answer = was_cut;
}

Rows merged(Rows left, Rows right, const StoreQuery& query) {
  AnswerRows both{query};
  for (auto first = left.begin(), second = right.begin(); first != left.end() || second != right.end();) {
    const bool takes_second =
        first == left.end() || (second != right.end() && precedes(*second, *first, query));
    if (!both.add(std::move(*(takes_second ? second : first)++))) break;
  }
  return both.take();
}

/// Leaves one part, with the first rows of them all.
void merge(std::vector<Rows>& parts, const StoreQuery& query) {
  for (Rows& part : parts) put_in_order(part, query);
  for (std::size_t step = 1; step < parts.size(); step *= 2) {
    for (std::size_t at = 0; at + step < parts.size(); at += 2 * step)
      parts[at] = merged(std::move(parts[at]), std::move(parts[at + step]), query);
  }
  parts.resize(1);
}

/// If it `gives_up`, all that a cut answer tells is that it is cut.
Rows rows_of_range(const StoreAccess& access, const StoreQuery& query, bool gives_up) {
  // Partitions that are asked together share the weight. One that needs more is asked again, alone.
  constexpr std::size_t least_share = 16 << 20;
  const std::size_t together = std::min<std::size_t>(access.partitions, most_asked_at_once);
  const std::size_t share = std::min(query.max_bytes, std::max(least_share, query.max_bytes / together));

  StoreQuery narrowed = query;
  std::vector<Rows> parts;
  std::size_t count = 0;
  std::size_t weight = 0;
  for (std::int32_t next = 0, partition = 0; next < access.partitions;) {
    StoreQuery shared = narrowed;
    shared.max_bytes = share;
    for (const AwaitRows& answer : ask_some(access, shared, next)) {
      Rows& part = parts.emplace_back(answer());
      if (is_cut(part) && share < query.max_bytes) part = access.ask(partition, narrowed)();
      ++partition;
      count += part.size();
      weight += weight_of_all(part);
      if (count <= query.limit && weight <= query.max_bytes) continue;
      merge(parts, query);
      if (gives_up) return std::move(parts.front());
      count = parts.front().size();
      weight = weight_of_all(parts.front());
      // The other partitions need send nothing that lies beyond these rows.
      (query.reverse ? narrowed.from : narrowed.to) = parts.front().back().key;
    }
  }
  merge(parts, query);
  return std::move(parts.front());
}

Rows find_rows(const StoreAccess& access, const StoreQuery& query, bool gives_up) {
  if (query.limit == 0) return {};
  return query.key ? rows_of_key(access, query) : rows_of_range(access, query, gives_up);
}

}  // namespace

std::vector<StoreRow> StoreAccess::rows(const StoreQuery& query) const {
  Rows rows = find_rows(*this, query, query.limit == StoreQuery{}.limit);
  if (is_cut(rows)) {
    throw Error{
        fmt::format("a query of the store '{}' is over the limit of {} MiB of rows: read it in parts, with "
                    "a range and a limit",
                    spec->name, query.max_bytes >> 20)};
  }
  return rows;
}

std::vector<StoreRow> StoreAccess::first_rows(const StoreQuery& query) const {
  return find_rows(*this, query, false);
}

void StoreAccess::check_types(StoreKind kind, const std::type_info& key_type,
                              const std::type_info& value_type) const {
  if (spec->kind == kind && spec->key_serde.has_value_type(key_type) &&
      spec->value_serde.has_value_type(value_type))
    return;
  throw SetupError(fmt::format("the store '{}' ({}) is not of the kind or the types that were asked for",
                               spec->name, spec->format));
}

}  // namespace millrace::detail
