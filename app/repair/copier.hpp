#pragma once

#include "millrace/app/repair/move_plan.hpp"
#include "millrace/app/repair/transaction.hpp"

namespace millrace::detail {

/// Copies committed records in order, in our formats, and returns how many. Throws FormatError, naming the
/// record, for one that our serdes can't have written.
std::int64_t copy_records(const Copy& copy, const Layout& layout, const TopicUse& use, RangeReader& reader,
                          Transaction& transaction);

}  // namespace millrace::detail
