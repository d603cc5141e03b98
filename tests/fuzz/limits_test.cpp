// Each limit of a parser, just within it and far past it.
#include <absl/strings/str_cat.h>
#include <fmt/core.h>

#include "millrace/app/command/formats/schemas.hpp"
#include "millrace/app/config/properties.hpp"
#include "millrace/proto/avro.hpp"
#include "millrace/proto/registry/conversation.hpp"
#include "millrace/proto/structs/avro_schema.hpp"
#include "millrace/runtime/log/local_registry.hpp"
#include "tests/formats/expect.hpp"
#include "tests/formats/order.hpp"
#include "tests/fuzz/target.hpp"

namespace {

using namespace millrace;
using namespace detail;
using std::string;

string repeated(const string& text, int times) {
  string all;
  while (times-- > 0) all += text;
  return all;
}

/// Joins the pattern with commas, with 1 to `count` for its {0}, and one less for its {1}.
string numbered(const string& pattern, int count) {
  string all;
  for (int number = 1; number <= count; ++number)
    absl::StrAppend(&all, number == 1 ? "" : ",", fmt::format(fmt::runtime(pattern), number, number - 1));
  return all;
}

string record_of(const string& fields) { return R"({"type":"record","name":"R","fields":[)" + fields + "]}"; }

void parse(const string& schema) { static_cast<void>(AvroSchema{{"AVRO", schema}}); }

string printed(const TextFormat& format, const string& bytes) {
  string text;
  format.append_text(text, bytes);
  return text;
}

/// Reads a Line from a writer who has one more field.
void skip(const string& type, const string& bytes) {
  shop::Line line;
  const Schema writers{
      "AVRO", record_of(R"({"name":"x","type":)" + type + R"(},{"name":"product","type":"string"})")};
  avro_codec(type_of<shop::Line>(), {})->under(writers, false)->read(bytes + "\6tea", &line);
  BOOST_TEST(line.product == "tea");
}

/// Each file imports the two before it.
Schema chain_of_imports(int files) {
  const auto file = [](int number) {
    string text = R"(syntax = "proto3";)";
    for (int other = number - 1; other >= std::max(0, number - 2); --other)
      text += fmt::format(R"(import "{}.proto";)", other);
    return Schema{.type = "PROTOBUF",
                  .text = text + fmt::format("message M{} {{}}", number),
                  .name = fmt::format("{}.proto", number)};
  };
  Schema root = file(files);
  for (int number = 0; number < files; ++number) root.references.push_back(file(number));
  return root;
}

/// A registry in which the schema with id N refers to a chain of N others.
Schema fetch_chain(int references, const string& text = "") {
  const RegistryServer server{
      "it", [&](const string& path, const string& /*body*/) {
        const int number = std::stoi(path.substr(path.rfind('/') + 1));
        const string next = fmt::format(R"({{"name":"a","subject":"a","version":{}}})", number - 1);
        return HttpReply{
            200, fmt::format(R"({{"schema":"{}","references":[{}]}})", text, number == 0 ? "" : next)};
      }};
  return Conversation{server}.by_id(references);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(limits)

BOOST_AUTO_TEST_CASE(json_values) {
  const auto read = [](const string& more) {
    return JsonSerde<shop::Line>{}.read(R"({"product":"tea","x":)" + more + "}").product;
  };
  const auto nested = [](int depth) { return string(depth - 1, '[') + "1" + string(depth - 1, ']'); };
  BOOST_TEST(read(nested(1000)) == "tea");
  for (const int depth : {1001, 1'000'000})
    expect_error<FormatError>("nested over 1000 deep", [&] { return read(nested(depth)); });
  BOOST_TEST(read('"' + string((16 << 20) - 30, 'a') + '"') == "tea");
  expect_error<FormatError>("16 MiB", [&] { return read(string(17 << 20, ' ')); });
}

BOOST_AUTO_TEST_CASE(avro_values) {
  const string list = R"({"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]}]})";
  const auto nested = [](int depth) { return string(depth - 1, 2) + '\0'; };
  const TextFormat format = command::avro_format({"AVRO", list});
  string scratch;
  skip(list, nested(1000));
  BOOST_CHECK(format.from_text(printed(format, nested(1000)), scratch) == nested(1000));
  for (const int depth : {1001, 1'000'000}) {
    expect_error<FormatError>("nested over 1000 deep", [&] { skip(list, nested(depth)); });
    expect_error<FormatError>("nested over 1000 deep", [&] { return printed(format, nested(depth)); });
  }
  expect_error<FormatError>("nested over", [] { skip(R"("R")", ""); });

  const string nulls = R"({"type":"array","items":"null"})";
  skip(nulls, "\xe0\x76" + string(1, 0));  // 7,600 of them
  expect_error<FormatError>("far more items", [&] { skip(nulls, "\xfe\xff\xff\xff\xff\xff\xff\x7f"); });
}

BOOST_AUTO_TEST_CASE(avro_schemas) {
  const auto nested = [](int depth) {
    return repeated(R"({"type":"array","items":)", depth) + R"("int")" + string(depth, '}');
  };
  parse(nested(1000));
  expect_error<FormatError>("nested over 1000 deep", [&] { parse(nested(100'000)); });

  const auto symbols = [](int count) {
    return R"({"type":"enum","name":"E","symbols":[)" + repeated(R"("s",)", count - 1) + R"("t"]})";
  };
  parse(symbols(99'999));
  expect_error<FormatError>("100000 types and symbols", [&] { parse(symbols(300'000)); });

  const auto named = [](int size) {
    return R"({"type":"fixed","size":1,"name":")" + string(size, 'n') + "\"}";
  };
  parse(named(1000));
  expect_error<FormatError>("over 1000 bytes", [&] { parse(named(1'000'000)); });
  expect_error<FormatError>("a union holds a union", [] { parse(R"(["null",["int"]])"); });
  expect_error<FormatError>("two fields",
                            [] { parse(record_of(numbered(R"({{"name":"a","type":"int"}})", 2))); });
}

BOOST_AUTO_TEST_CASE(avro_defaults_that_double) {
  const auto doubling = [](int levels) {
    return R"([{"type":"record","name":"R0","fields":[{"name":"a","type":"int","default":1}]},)" +
           numbered(R"({{"type":"record","name":"R{0}","fields":[{{"name":"a","type":"R{1}","default":{{}}}},
                       {{"name":"b","type":"R{1}","default":{{}}}}]}})",
                    levels) +
           "]";
  };
  parse(doubling(18));
  expect_error<FormatError>("its defaults come to over", [&] { parse(doubling(60)); });
}

BOOST_AUTO_TEST_CASE(avro_unions_that_match_in_endless_ways) {
  const string twins = R"({"type":"record","name":"A","fields":[{"name":"x","type":["null","A",
    {"type":"record","name":"B","fields":[{"name":"x","type":["null","A","B"]}]}]}]})";
  const string misfit = repeated(R"({"x":)", 60) + "1" + string(60, '}');
  expect_error<FormatError>("its defaults come to over", [&] {
    parse(record_of(R"({"name":"a","type":)" + twins + R"(,"default":)" + misfit + "}"));
  });
  string scratch;
  expect_error<FormatError>("too many tries",
                            [&] { return command::avro_format({"AVRO", twins}).from_text(misfit, scratch); });
}

BOOST_AUTO_TEST_CASE(proto_files) {
  const auto load = [](const Schema& schema) { return command::protobuf_format(schema, {}, true); };
  const auto nested = [](int depth) {
    return Schema{"PROTOBUF", R"(syntax = "proto3";)" + repeated("message M {", depth) + string(depth, '}')};
  };
  load(nested(30));
  expect_error<FormatError>("nested over 30 deep", [&] { return load(nested(200'000)); });
  load(chain_of_imports(1000));
  expect_error<FormatError>("may import 1000 files", [&] { return load(chain_of_imports(5000)); });
}

BOOST_AUTO_TEST_CASE(protobuf_values) {
  const TextFormat format =
      command::protobuf_format({"PROTOBUF", R"(syntax = "proto3"; message M { M m = 1; })"}, {}, false);
  const auto nested = [](int depth) {
    string bytes;
    while (--depth > 0) {
      string head = "\n";
      append_varint(head, bytes.size());
      bytes.insert(0, head);
    }
    return bytes;
  };
  BOOST_TEST(printed(format, nested(64)) == repeated(R"({"m":)", 63) + "{}" + string(63, '}'));
  expect_error<FormatError>("not a M", [&] { return printed(format, nested(10'000)); });
}

BOOST_AUTO_TEST_CASE(a_file_that_is_imported_twice_is_registered_once) {
  Schema chain{.type = "PROTOBUF", .text = "0", .name = "0"};
  for (int number = 1; number <= 60; ++number) {
    const Schema again{.type = "PROTOBUF", .name = chain.references.empty() ? "0" : chain.references[0].name};
    chain = {"PROTOBUF", std::to_string(number), {chain, again}, std::to_string(number)};
  }
  int calls = 0;
  const RegistryServer server{"it", [&](const string& /*path*/, const string& /*body*/) {
                                ++calls;
                                return HttpReply{200, R"({"id":1,"version":1})"};
                              }};
  Conversation{server}.writer_for(chain, {.topic = "t"});
  BOOST_TEST(calls == 61);
  BOOST_TEST(open_local_registry("")->writer_for(chain, {.topic = "t"}).references.at(0).text == "59");
}

BOOST_AUTO_TEST_CASE(references) {
  BOOST_TEST(fetch_chain(1000).references.size() == 1);
  expect_error<Unavailable>("over 1000 references", [] { return fetch_chain(1'000'000); });
  const string megabyte(1 << 20, 'a');
  BOOST_TEST(fetch_chain(14, megabyte).text == megabyte);
  expect_error<Unavailable>("over 16 MiB", [&] { return fetch_chain(999, megabyte); });
}

BOOST_AUTO_TEST_CASE(a_properties_file_of_continued_lines) {
  const auto read = read_properties(fuzz::file_with("a=" + repeated("\\\\\\\n", 250'000)));
  BOOST_CHECK(read.at(0).value == string(250'000, '\\'));
  expect_error<SetupError>("over 1 MiB",
                           [] { return read_properties(fuzz::file_with(string(2 << 20, 'a'))); });
}

BOOST_AUTO_TEST_SUITE_END()
