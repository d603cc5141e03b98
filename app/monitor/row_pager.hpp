#pragma once

#include <optional>
#include <string>
#include <vector>

#include "millrace/runtime/task/store_reader.hpp"

namespace millrace::detail {

struct PageQuery {
  /// Its limit is the page's size.
  StoreQuery rows{};
  /// For sessions, whose `time` is their end.
  Timestamp latest_start = end_of_time;
  /// A cursor that an earlier page gave.
  std::string after{};
};

struct RowPage {
  std::vector<StoreRow> rows;
  /// Empty on the last page.
  std::string next;
};

/// A page ends early once its rows have some megabytes. Throws FormatError for a cursor that is none of ours.
RowPage read_page(const StoreAccess& access, PageQuery query);

}  // namespace millrace::detail
