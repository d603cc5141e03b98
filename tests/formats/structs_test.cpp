#include <millrace/proto/avro.hpp>
#include <millrace/proto/structs/shape.hpp>
#include <random>

#include "tests/formats/expect.hpp"
#include "tests/formats/order.hpp"
#include "tests/formats/versions.hpp"

using namespace millrace;
using namespace shop;
using namespace std::chrono_literals;
using namespace std::string_literals;

namespace {

const Order order{9007199254740993,
                  shop::Status::paid,
                  decltype(Order::placed){1715938200123ms},
                  {{"tea \"é\"\n", 2}, {"cup"}},
                  {{"vat", 0.19}, {"eco", -1e-7}},
                  "ring twice"};

struct Extremes {
  std::uint64_t large = 0;
  std::int8_t small = 0;
  float ratio = 0;
  bool flag = false;
  Bytes blob;
  std::chrono::sys_time<std::chrono::nanoseconds> moment;
  std::optional<int> limit = 5;
  Line gift{"card", 3};

  static constexpr std::array fields_with_defaults{"large", "small",  "ratio", "flag",
                                                   "blob",  "moment", "gift"};
  bool operator==(const Extremes&) const = default;
};
BOOST_DESCRIBE_STRUCT(Extremes, (), (large, small, ratio, flag, blob, moment, limit, gift))

struct Tree {
  std::vector<Tree> children;
};
BOOST_DESCRIBE_STRUCT(Tree, (), (children))

struct Demanding : First {
  std::string bank;
};
BOOST_DESCRIBE_STRUCT(Demanding, (First), (bank))

struct Retyped {
  std::string owner;
  std::int32_t cents = 0;
};
BOOST_DESCRIBE_STRUCT(Retyped, (), (owner, cents))

struct Dollars : First {
  std::string currency = "USD";
  static constexpr std::array fields_with_defaults{"currency"};
};
BOOST_DESCRIBE_STRUCT(Dollars, (First), (currency))

template <class T>
struct Ledger {
  std::vector<T> accounts;
  BOOST_DESCRIBE_CLASS(Ledger, (), (accounts), (), ())
};

template <class T>
Serde<T> stored() {
  return JsonSerde<T>{};
}

template <class Old, class New>
bool fits() {
  return detail::format_fits("sums, string to " + stored<Old>().format(),
                             "sums, string to " + stored<New>().format());
}

template <class T>
void check_round_trips(const T& value) {
  BOOST_CHECK(JsonSerde<T>{}.read(written(JsonSerde<T>{}, value)) == value);
  BOOST_CHECK(AvroSerde<T>{}.read(written(AvroSerde<T>{}, value)) == value);
  BOOST_CHECK(stored<T>().read(written(stored<T>(), value)) == value);
}

template <class T>
void expect_json_error(const std::string& json, const std::string& words) {
  expect_error<FormatError>(words, [&] { return JsonSerde<T>{}.read(json); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(structs)

BOOST_AUTO_TEST_CASE(every_kind_of_field_survives_every_format) {
  check_round_trips(order);
  check_round_trips(Order{});
  check_round_trips(Extremes{});
  check_round_trips(Extremes{1ULL << 62,
                             -128,
                             0.1F,
                             true,
                             Bytes(300, std::byte{0xff}),
                             decltype(Extremes::moment){-1ns},
                             std::nullopt,
                             {"card", 1}});
}

BOOST_AUTO_TEST_CASE(json_is_written_compactly_with_sorted_maps) {
  BOOST_TEST(written(JsonSerde<Order>{}, order) ==
             R"({"id":9007199254740993,"status":"paid","placed":"2024-05-17T09:30:00.123Z","lines":[)"
             R"({"product":"tea \"é\"\n","quantity":2},{"product":"cup","quantity":1}],)"
             R"("taxes":{"eco":-1e-07,"vat":0.19},"note":"ring twice"})");
}

BOOST_AUTO_TEST_CASE(json_reads_as_producers_send_it) {
  const std::string sent =
      "\xEF\xBB\xBF\r\n\t"s + R"( { "note" : "ring\u0020twice", "extra": {"id": [1, {"a": null}]},
    "taxes": {"eco": -1.0E-7, "vat": 0.19}, "placed": "2024-05-17T11:30:00.123456+02:00",
    "lines": [{"quantity": 2.0, "product": "tea \"\u00e9\"\n"}, {"product": "cup", "quantity": null}],
    "st\u0061tus": "paid", "id": 9007199254740993 } )";
  BOOST_CHECK(JsonSerde<Order>{}.read(sent) == order);
  const Order terse = JsonSerde<Order>{}.read(
      R"({"id":"-9223372036854775808","status":"open","placed":1715938200123,"lines":[{"product":"\ud83d\ude00\/"}],"taxes":{"vat":7}})");
  BOOST_CHECK((terse == Order{INT64_MIN, shop::Status::open, order.placed, {{"😀/", 1}}, {{"vat", 7}}, {}}));
  for (const std::string time : {"2024-05-17 09:30:00.123000+00:00", "2024-05-17T10:30:00.123+0100"})
    BOOST_CHECK(JsonSerde<Extremes>{}.read(R"({"moment":")" + time + R"("})").moment == order.placed);
  BOOST_TEST(JsonSerde<Extremes>{}.read(R"({"large":18446744073709551615})").large == UINT64_MAX);
}

BOOST_AUTO_TEST_CASE(bad_json_names_the_field) {
  expect_json_error<Order>(R"({"id":"seven"})", "the field 'id' is a string, but must be of type int64");
  expect_json_error<Order>(R"({"id":1.5})", "'id' is a number");
  expect_json_error<Order>(R"({"id":9223372036854775808})", "'id'");
  expect_json_error<Order>(R"({"id":null})", "'id' is null");
  expect_json_error<Order>(R"({"id":1})", "the field 'status' is missing");
  expect_json_error<Order>(R"({"status":"lost"})", "'status' is a name that is no shop::Status");
  expect_json_error<Order>(R"({"placed":"yesterday"})", "'placed'");
  expect_json_error<Order>(R"({"placed":1715938200.000000000})", "'placed' has a fraction");
  expect_json_error<Order>(R"({"lines":[{"product":"a"},{"quantity":1}]})", "'lines[1].product' is missing");
  expect_json_error<Order>(R"({"taxes":{"vat":[]}})", "'taxes[0]' is an array");
  expect_json_error<Extremes>(R"({"small":128})", "'small' is a number that is out of the range of int8");
  expect_json_error<Extremes>(R"({"large":-1})", "'large'");
  expect_json_error<Extremes>(R"({"moment":"9999-01-01T00:00:00Z"})",
                              "'moment' is a time that is out of range");
  expect_json_error<Order>("[]", "it is an array");
  expect_json_error<Order>(R"({"id":1)", "not JSON");
  expect_json_error<Order>("", "empty");
  expect_error<FormatError>("'product' is not UTF-8",
                            [] { return written(JsonSerde<Line>{}, Line{"\xff"}); });
  expect_error<FormatError>(
      "'ratio'", [] { return written(JsonSerde<Extremes>{}, Extremes{0, 0, NAN, false, {}, {}}); });
}

BOOST_AUTO_TEST_CASE(input_past_the_limits_is_refused) {
  expect_json_error<Line>(R"({"x":)" + std::string(5000, '[') + std::string(5000, ']') + "}", "deep");
  expect_json_error<Line>(std::string((16 << 20) + 1, ' '), "16 MiB");
  expect_error<SetupError>("holds itself", [] { return JsonSerde<Tree>{}; });
  const AvroSerde<Line> nulls{Avsc{R"({"type":"record","name":"L","fields":[
    {"name":"x","type":{"type":"array","items":"null"},"default":[]},
    {"name":"product","type":"string"},{"name":"quantity","type":"int"}]})"}};
  expect_error<FormatError>("far more items", [&] { return nulls.read("\xfe\xff\xff\xff\xff\xff\xff\x7f"); });
}

BOOST_AUTO_TEST_CASE(damaged_bytes_are_read_or_refused_as_a_format_error) {
  std::mt19937 random{1};
  int refused = 0;
  for (const Serde<Order>& serde :
       {stored<Order>().on_topic({}), Serde<Order>{AvroSerde<Order>{}}.on_topic({}), stored<Order>()}) {
    const std::string sound = written(serde, order);
    for (std::size_t size = 0; size < sound.size(); ++size)
      BOOST_CHECK_THROW(static_cast<void>(serde.read(sound.substr(0, size))), FormatError);
    for (int round = 0; round < 2000; ++round) {
      std::string bytes = sound;
      bytes[random() % bytes.size()] = static_cast<char>(random());
      try {
        static_cast<void>(serde.read(bytes));
      } catch (const FormatError&) {
        ++refused;
      } catch (const Unavailable& error) {
        BOOST_TEST(std::string{error.what()}.starts_with("a newer program"));
      }
    }
  }
  BOOST_TEST(refused > 1000);
}

BOOST_AUTO_TEST_CASE(a_struct_is_checked_against_its_avsc) {
  const AvroSerde<Order> serde{Avsc::from_file(FORMATS_DIR "/order.avsc")};
  BOOST_CHECK(serde.read(written(serde, order)) == order);
  const auto expect_misfit = [](const std::string& fields, const std::string& words) {
    expect_error<SetupError>(words, [&] {
      return AvroSerde<First>{
          Avsc{R"({"type":"record","name":"A","fields":[{"name":"owner","type":"string"})" + fields + "]}"}};
    });
  };
  expect_misfit("", "'cents' is in the struct, but not in the schema");
  expect_misfit(R"(,{"name":"cents","type":"int"})", "'cents' is int in the schema, but int64 in the struct");
  expect_misfit(R"(,{"name":"cents","type":"long"},{"name":"bank","type":"string"})",
                "'bank' is in the schema");
  expect_misfit(R"(,{"name":"cents","type":"Money"})", "'Money' is not defined");
  expect_misfit(R"(,{"name":null,"type":"long"})", R"("name" has the wrong type)");
  expect_misfit(",", "without comments or trailing commas");
  // Written as they stand, these defaults would make bytes that no one can read.
  for (const std::string field : {R"("type":{"type":"enum","name":"E","symbols":["a"]},"default":"b")",
                                  R"("type":"int","default":2147483648)",
                                  R"("type":{"type":"fixed","name":"F","size":2},"default":"a")",
                                  R"("type":"bytes","default":"\u20ac")"}) {
    expect_misfit(R"(,{"name":"cents","type":"long"},{"name":"bank",)" + field + "}",
                  "'bank' is in the schema, with no default of its type");
  }
  expect_error<SetupError>("nowhere.avsc", [] { return Avsc::from_file("nowhere.avsc"); });
}

BOOST_AUTO_TEST_CASE(the_stored_form_is_as_documented) {
  BOOST_TEST(stored<Grown>().format() == "struct{cents:int64;currency=03455552:string;owner:string;}");
  BOOST_TEST(written(stored<First>(), First{"ann", 3}) ==
             "\x01\x00\xad\x0e\x3e\x94\x03\x61\x6e\x6e\xec\x26\xf4\x37\x06\x00"s);
  expect_error<FormatError>("version", [] { return stored<First>().read("\x02\x00\x00"s); });
}

BOOST_AUTO_TEST_CASE(equal_keys_have_equal_bytes) {
  BOOST_TEST(written(stored<First>(), First{"ann", 3}) == written(stored<Grown>(), Grown{"EUR", 3, "ann"}));
  Order rehashed = order;
  rehashed.taxes = {{"eco", -1e-7}, {"vat", 0.19}};
  rehashed.taxes.rehash(101);
  BOOST_TEST(written(stored<Order>(), rehashed) == written(stored<Order>(), order));
}

BOOST_AUTO_TEST_CASE(neighbouring_versions_read_each_other) {
  BOOST_TEST(stored<Grown>().read(written(stored<First>(), First{"ann", 3})).currency == "EUR");
  const First back = stored<First>().read(written(stored<Grown>(), Grown{"CHF", 3, "ann"}));
  BOOST_TEST((back.owner == "ann" && back.cents == 3));
  const auto nested = written(stored<Ledger<First>>(), Ledger<First>{{{"ann", 250}}});
  BOOST_TEST(stored<Ledger<Migrated>>().read(nested).accounts.at(0).euros == 2.5);
  expect_error<Unavailable>("upgrade",
                            [] { return stored<Grown>().read(written(stored<Migrated>(), Migrated{})); });
}

BOOST_AUTO_TEST_CASE(a_redeploy_accepts_just_the_safe_changes) {
  BOOST_TEST((fits<First, Grown>() && fits<Grown, First>() && fits<Ledger<First>, Ledger<Grown>>()));
  BOOST_TEST((fits<First, Migrated>() && fits<Grown, Migrated>() && fits<Migrated, Migrated>()));
  BOOST_TEST((!fits<First, Demanding>()));
  BOOST_TEST((!fits<Demanding, First>()));
  BOOST_TEST((!fits<First, Renamed>()));
  BOOST_TEST((!fits<First, Retyped>()));
  BOOST_TEST((!fits<Grown, Dollars>()));
  BOOST_TEST((!fits<Migrated, Grown>()));
  BOOST_TEST((!fits<Renamed, Migrated>()));
  BOOST_TEST((!fits<Ledger<First>, Ledger<Retyped>>()));
  BOOST_TEST(
      !detail::format_fits("string to " + stored<First>().format(), "int64 to " + stored<First>().format()));
  BOOST_TEST(
      !detail::format_fits(stored<First>().format() + " to string", stored<First>().format() + " to int64"));
}

BOOST_AUTO_TEST_SUITE_END()
