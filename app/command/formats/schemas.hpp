#pragma once

#include <string>

#include "millrace/app/text_format.hpp"
#include "millrace/proto/registry/registry.hpp"

// Formats whose text is JSON, and whose types are learnt at run time. Each throws FormatError for a bad
// schema.
namespace millrace::command {

/// Checks the syntax, and prints a document on one line.
detail::TextFormat json_format();

/// The JSON is that of a described struct: unions have no tags, bytes are base64, and timestamps RFC 3339.
detail::TextFormat avro_format(const detail::Schema& schema);

/// No message means the file's first. With `indexed`, the bytes start with the message's place in its file,
/// which chooses the type that they are read as.
detail::TextFormat protobuf_format(const detail::Schema& schema, const std::string& message, bool indexed);

/// With the files that it imports, which are looked for beside it and in the working folder.
detail::Schema read_proto_file(const std::string& file);

/// No type means the one that the file's name tells.
detail::Schema read_schema(const std::string& file, std::string type);

/// Reads each record under the schema whose id it has. Writes under the file's schema, which it registers, or
/// without a file under the subject's latest.
detail::TextFormat registry_format(const std::string& file, const std::string& message, const TopicUse& use);

}  // namespace millrace::command
