#include "millrace/runtime/log/embedded/checksum.hpp"

#include <fmt/core.h>
#include <rocksdb/file_checksum.h>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {

std::int64_t compute_checksum(std::initializer_list<std::int64_t> integers,
                              std::initializer_list<std::string_view> strings) {
  std::string prefix;
  for (const std::int64_t integer : integers) append_big_endian(prefix, integer);
  for (const std::string_view bytes : strings) append_big_endian(prefix, std::uint64_t{bytes.size()});
  const auto generator = rocksdb::GetFileChecksumGenCrc32cFactory()->CreateFileChecksumGenerator({});
  generator->Update(prefix.data(), prefix.size());
  for (const std::string_view bytes : strings) {
    if (!bytes.empty()) generator->Update(bytes.data(), bytes.size());
  }
  generator->Finalize();
  return ByteReader{generator->GetChecksum()}.big_endian<std::uint32_t>();
}

void throw_corruption(std::string_view location, std::string_view reason, std::string_view alternative) {
  throw FormatError{
      fmt::format("the embedded log is corrupt in {}: {}. Restore its file from a backup, or {}", location,
                  reason, alternative)};
}

}  // namespace millrace::detail
