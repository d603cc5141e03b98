#pragma once

#include <string>
#include <string_view>

#include "millrace/proto/pipelines.pb.h"

// docs/formats/pipelines.md describes all that pipelines store.
namespace millrace::pipelines {

/// A byte of format version, then the message.
std::string to_stored(const google::protobuf::MessageLite& message);

/// Throws FormatError, naming `what`, for other bytes or a newer version.
void parse_stored(std::string_view what, std::string_view bytes, google::protobuf::MessageLite& message);

template <class Message>
Message from_stored(std::string_view what, std::string_view bytes) {
  Message message;
  parse_stored(what, bytes, message);
  return message;
}

}  // namespace millrace::pipelines
