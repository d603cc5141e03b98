#pragma once

#include <filesystem>
#include <optional>

namespace millrace::detail {

/// A table file of the database whose footer points outside it. A footer has no checksum, and RocksDB
/// allocates whatever size it finds there, so such a file would end the opening with std::bad_alloc at every
/// start.
std::optional<std::filesystem::path> find_garbled_footer(const std::filesystem::path& database);

}  // namespace millrace::detail
