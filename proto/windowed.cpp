#include "millrace/proto/windowed.hpp"

namespace millrace::detail {

Timestamp take_window_time(std::string_view& bytes) {
  if (bytes.size() < sizeof(Timestamp))
    throw FormatError("the key is too short to end with a window's times");
  const auto time = ByteReader{bytes.substr(bytes.size() - sizeof(Timestamp))}.big_endian<Timestamp>();
  bytes.remove_suffix(sizeof(Timestamp));
  return time;
}

}  // namespace millrace::detail
