#include "millrace/state/rocksdb_footer.hpp"

#include <fstream>
#include <string>
#include <string_view>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {
namespace {

// The kind of checksum; varints of the offsets and sizes of two blocks; padding; a version; the magic number.
constexpr std::streamoff footer_size = 53;
constexpr int footer_varints = 4;
constexpr std::string_view magic = "\xf7\xcf\xf4\x85\xb7\x41\xe2\x88";

bool has_garbled_footer(const std::filesystem::path& table) {
  std::ifstream file{table, std::ios::binary | std::ios::ate};
  const auto file_size = static_cast<std::uint64_t>(file.tellg());
  std::string footer(footer_size, '\0');
  // A crash leaves unfinished files, and only RocksDB knows whether it needs one.
  if (!file.seekg(-footer_size, std::ios::end).read(footer.data(), footer_size) || !footer.ends_with(magic))
    return false;
  try {
    ByteReader handles{std::string_view{footer}.substr(1)};
    for (int read = 0; read < footer_varints; ++read) {
      if (handles.varint() > file_size) return true;
    }
    return false;
  } catch (const FormatError&) {
    return true;
  }
}

}  // namespace

std::optional<std::filesystem::path> find_garbled_footer(const std::filesystem::path& database) {
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator{database, ignored}) {
    if (file.path().extension() == ".sst" && has_garbled_footer(file)) return file;
  }
  return std::nullopt;
}

}  // namespace millrace::detail
