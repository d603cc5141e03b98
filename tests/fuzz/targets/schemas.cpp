// Schemas, the data that is read under them, and a registry's frames and answers.
#include <absl/strings/numbers.h>

#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/proto/positions.pb.h"
#include "millrace/proto/registry/conversation.hpp"
#include "millrace/proto/structs/avro_schema.hpp"
#include "millrace/runtime/log/local_registry.hpp"
#include "tests/fuzz/sample.hpp"
#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {
namespace {

using namespace detail;
using namespace std::string_literals;

const std::string tree_schema = R"({"type":"record","name":"Tree","namespace":"a","fields":[
{"name":"next","type":["null","Tree"],"default":null},
{"name":"kids","type":{"type":"array","items":"a.Tree"},"default":[]},
{"name":"marks","type":{"type":"map","values":{"type":"enum","name":"E","symbols":["x","y"]}},"default":{"k":"y"}},
{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"},"default":0,"aliases":["when"]},
{"name":"id","type":{"type":"fixed","name":"F","size":2},"default":"\u00ffa"},
{"name":"weight","type":"float","default":1.5}]})";

const std::string shop_proto = R"(syntax = "proto3"; package shop; import "google/protobuf/timestamp.proto";
message Receipt { string id = 1; map<string, sint64> sums = 2; }
message Invoice { message Item { repeated double prices = 1; google.protobuf.Timestamp at = 2; Item next = 3; } })";

const CodecPtr& sample_in_avro() {
  static const CodecPtr codec = avro_codec(type_of<Sample>(), {});
  return codec;
}

/// A writer's schema and a datum, read into a struct.
bool avro_resolution(std::string_view input) {
  const Schema schema{"AVRO", std::string{take_part(input)}};
  Sample sample;
  return accepts([&] { sample_in_avro()->under(schema, false)->read(input, &sample); });
}

/// A schema and a datum, printed.
bool avro_to_json(std::string_view input) {
  const Schema schema{"AVRO", std::string{take_part(input)}};
  std::string json;
  if (!accepts([&] { command::avro_format(schema).append_text(json, input); })) return false;
  require_json(json);
  return true;
}

/// A schema and a value, which may leave fields to their defaults.
bool json_to_avro(std::string_view input) {
  const Schema schema{"AVRO", std::string{take_part(input)}};
  TextFormat format;
  std::string bytes;
  if (!accepts([&] { (format = command::avro_format(schema)).from_text(input, bytes); })) return false;
  try {
    std::string json;
    format.append_text(json, bytes);
  } catch (const FormatError& error) {
    const std::string_view why = error.what();
    require(why.starts_with("it claims far more") || why.starts_with("it is nested over"),
            "what is written can be read, within the limits");
  }
  return true;
}

const TopicUse& local_use() {
  static const TopicUse use{.registry = open_local_registry(""), .topic = "topic"};
  return use;
}

const Codec& framed_sample() {
  static const CodecPtr codec = framed_codec(sample_in_avro(), local_use());
  return *codec;
}

bool registry_frame(std::string_view input) {
  static const TextFormat command = command::registry_format({}, {}, local_use());
  std::string json;
  if (accepts([&] { command.append_text(json, input); })) require_json(json);
  Sample sample;
  return accepts([&] { framed_sample().read(input, &sample); });
}

bool protobuf_indexes(std::string_view input) {
  using Message = stored::Senders::Offsets;
  static const CodecPtr codec = protobuf_codec(
      Message::default_instance(),
      [](void* value) -> google::protobuf::Message* { return static_cast<Message*>(value); }, true);
  static const TextFormat command = command::protobuf_format({"PROTOBUF", shop_proto}, {}, true);
  Message message;
  const bool is_read = accepts([&] { codec->read(input, &message); });
  std::string json;
  return accepts([&] { command.append_text(json, input); }) && is_read;
}

bool json_to_protobuf(std::string_view input) {
  static const TextFormat format = command::protobuf_format({"PROTOBUF", shop_proto}, "Invoice.Item", true);
  std::string bytes;
  if (!accepts([&] { format.from_text(input, bytes); })) return false;
  require(bytes.starts_with("\4\2\0"s), "a message follows its place in its file");
  return true;
}

bool proto_schema(std::string_view input) {
  const Schema imported{.type = "PROTOBUF", .text = std::string{take_part(input)}, .name = "a.proto"};
  return accepts([&] { command::protobuf_format({"PROTOBUF", std::string{input}, {imported}}, {}, true); });
}

/// Replies in turn, each a status of three digits and a body. The last one is repeated.
bool registry_answers(std::string_view input) {
  std::string_view rest;
  HttpReply last;
  const RegistryServer server{
      "the registry", [&](const std::string& path, const std::string& /*body*/) {
        require(path.starts_with('/') && path.find_first_of(" #\r\n") == std::string::npos,
                "a path is escaped");
        if (rest.empty()) return last;
        const std::string reply{take_part(rest)};
        if (!absl::SimpleAtoi(reply.substr(0, 3), &last.status)) last.status = 500;
        last.body = reply.substr(std::min<std::size_t>(3, reply.size()));
        return last;
      }};
  rest = input;
  const Schema wanted{"PROTOBUF", "text", {{.type = "PROTOBUF", .text = "more", .name = "a/b.proto"}}};
  const bool writes = accepts<Unavailable>([&] {
    Conversation{server}.writer_for(wanted, {.topic = "topic", .is_key = true, .imitator = "mine"});
  });
  rest = input;
  const bool reads = accepts<Unavailable>([&] {
    if (!accepts([&] { Conversation{server}.by_id(7); }))
      require(last.status == 404, "only the registry's own 404 makes a record bad");
  });
  return reads || writes;
}

}  // namespace

void require_json(std::string_view text) {
  simdjson::dom::parser parser;
  require(parser.parse(text.data(), text.size()).error() == simdjson::SUCCESS, "what is printed is JSON");
}

Targets schema_targets() {
  const std::string tree = tree_schema + divider;
  const std::string leaf = "\0\0\0\0ab\0\0\0\0"s;
  std::string grown = sample_in_avro()->schema()->text;
  grown.insert(grown.size() - 2, R"(,{"name":"more","type":)" + tree_schema + "}");
  const std::string missing = R"(404{"error_code":40403})"s + divider;
  const std::string found = R"(200{"id":7,"version":1,"schema":"\"int\""})";
  return {
      {"avro_resolution", avro_resolution, {grown + divider + bytes_under(*sample_in_avro()) + leaf}},
      {"avro_to_json",
       avro_to_json,
       {tree + '\2' + leaf + "\1\x14" + leaf + "\0\2\2k\2\0\4ab\0\0\x80\x7f"s,
        R"({"type":"array","items":["double","bytes","string","boolean","int"]})"s + divider +
            "\4\4\2a\6\1\0"s},
       {R"("double")"s + divider + "\0\0\0\0\0\0\xf8\x43"s}},
      {"json_to_avro",
       json_to_avro,
       {tree + R"({"next":{"kids":[{"id":"YWI="}]},"at":"2024-05-17T09:30:00Z","weight":"nan"})"},
       {R"({"type":"record","name":"T","fields":[{"name":"a","type":"int"},{"name":"b","type":["null",
           {"type":"array","items":"T"}],"default":[{"a":1,"b":null,"c":2}]},{"name":"c","type":"int"}]})"s +
        divider + R"({"a":1,"c":2})"}},
      {"registry_frame", registry_frame, {bytes_under(framed_sample())}},
      {"protobuf_indexes", protobuf_indexes, {"\0\n\1a"s, "\4\2\0\x12\2\x08\5\x1a\0"s}},
      {"json_to_protobuf",
       json_to_protobuf,
       {R"({"prices":[1.5,"NaN"],"next":{"at":"2024-05-17T09:30:00Z"}})"}},
      {"proto_schema",
       proto_schema,
       {shop_proto + divider +
        R"(syntax = "proto2"; import "a.proto"; message A { optional shop.Receipt r = 1; })"}},
      {"registry_answers",
       registry_answers,
       {missing + found,
        R"(200{"schema":"","schemaType":"JSON","references":[{"name":"a","subject":"a/b","version":1}]})"s +
            divider + found},
       {R"(500{"error_code":40403})", found + divider + found + divider + missing}},
  };
}

}  // namespace millrace::fuzz
