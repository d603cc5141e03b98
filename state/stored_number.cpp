#include "millrace/state/stored_number.hpp"

#include "millrace/state/backend.hpp"
#include "millrace/state/journal.hpp"
#include "millrace/state/row_format.hpp"

namespace millrace::detail {

StoredNumber::StoredNumber(Store& store, SpaceTag tag, std::int64_t initial)
    : Space(store, tag), value(initial), sealed_(initial) {
  if (journal() != nullptr) journal()->watch(value);
  if (std::string row; shard().get(this->tag(), row)) {
    value = sealed_ = ByteReader{decode_row(row).bytes.value_or("")}.big_endian<std::int64_t>();
  }
}

void StoredNumber::seal(EpochWriter& out) {
  if (value == sealed_) return;
  std::string bytes;
  append_big_endian(bytes, value);
  out.put(tag(), {bytes});
  sealed_ = value;
}

}  // namespace millrace::detail
