#pragma once

#include <map>

#include "millrace/runtime/log/embedded/tables.hpp"

namespace millrace::detail {

/// Returns, for each partition that an application or a consumer group reads, the lowest offset that one of
/// them needs. That is 0 for a table's topic. Throws FormatError if their data is corrupt or in a newer
/// format.
std::map<TopicPartition, Offset> find_required_offsets(Sqlite& sql);

}  // namespace millrace::detail
