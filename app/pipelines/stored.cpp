#include "millrace/app/pipelines/stored.hpp"

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::pipelines {
namespace {

constexpr char format_version = 1;

}  // namespace

std::string to_stored(const google::protobuf::MessageLite& message) {
  return format_version + message.SerializeAsString();
}

void parse_stored(std::string_view what, std::string_view bytes, google::protobuf::MessageLite& message) {
  if (!bytes.empty()) check_format_version(what, static_cast<std::uint8_t>(bytes[0]), format_version);
  if (bytes.empty() || !message.ParseFromArray(bytes.data() + 1, static_cast<int>(bytes.size() - 1)))
    throw FormatError{std::string{what} + " holds bytes that Millrace did not write"};
}

}  // namespace millrace::pipelines
