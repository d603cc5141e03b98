#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/app/line_reader.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::command {
namespace {

using detail::Schema;
using detail::TextFormat;

class Framed {
 public:
  Framed(std::optional<Schema> given, std::string message, TopicUse use)
      : given_(std::move(given)), message_(std::move(message)), use_(std::move(use)) {
    // A schema that can't work is never registered.
    if (given_) body_of(*given_, message_);
  }

  void from_text(std::string_view text, std::string& out) {
    if (!writer_) find_writer();
    out += '\0';
    append_big_endian(out, writer_id_);
    out += writer_->from_text(text, scratch_);
  }

  void to_text(std::string_view bytes, std::string& out) {
    if (bytes.size() < 1 + sizeof(std::int32_t) || bytes[0] != 0)
      throw FormatError{"it has no schema id, so a registry's serde did not write it"};
    ByteReader in{bytes.substr(1)};
    const auto id = in.big_endian<std::int32_t>();
    auto reader = readers_.find(id);
    if (reader == readers_.end())
      reader = readers_.emplace(id, body_of(use_.registry->schema_of(id, use_), {})).first;
    reader->second.append_text(out, in.rest());
  }

 private:
  static TextFormat body_of(const Schema& schema, const std::string& message) {
    if (schema.type == "PROTOBUF") return protobuf_format(schema, message, true);
    return schema.type == "JSON" ? json_format() : avro_format(schema);
  }

  void find_writer() {
    try {
      const Schema schema = given_ ? use_.registry->writer_for(*given_, use_) : use_.registry->latest(use_);
      writer_ = body_of(schema, message_);
      writer_id_ = schema.id;
    } catch (const FormatError& error) {
      throw SetupError{fmt::format("{}; the format registry:FILE registers a schema", error.what())};
    }
  }

  std::optional<Schema> given_;
  std::string message_;
  TopicUse use_;
  std::optional<TextFormat> writer_;
  std::int32_t writer_id_ = 0;
  std::string scratch_;
  std::map<std::int32_t, TextFormat> readers_;
};

std::string type_of_file(const std::string& file) {
  const std::string ending = absl::AsciiStrToLower(std::filesystem::path{file}.extension().string());
  if (ending == ".avsc") return "AVRO";
  if (ending == ".proto") return "PROTOBUF";
  if (ending == ".json") return "JSON";
  throw FormatError{"a schema's file must end in .avsc, .proto or .json"};
}

}  // namespace

Schema read_schema(const std::string& file, std::string type) {
  if (type.empty()) type = type_of_file(file);
  if (type == "PROTOBUF") return read_proto_file(file);
  std::string text;
  detail::LineReader reader{file};
  while (reader.read(-1, [&](std::string_view line) { text.append(line) += '\n'; })) {
  }
  std::string compact;
  json_format().append_text(compact, text);
  return {std::move(type), std::move(compact)};
}

TextFormat registry_format(const std::string& file, const std::string& message, const TopicUse& use) {
  if (!use.registry) throw FormatError{"it needs --schema-registry-url"};
  const auto framed = std::make_shared<Framed>(
      file.empty() ? std::nullopt : std::optional{read_schema(file, {})}, message, use);
  return {[framed](std::string_view text, std::string& out) { framed->from_text(text, out); },
          [framed](std::string_view bytes, std::string& out) { framed->to_text(bytes, out); },
          TextFormat::Shape::json};
}

}  // namespace millrace::command
