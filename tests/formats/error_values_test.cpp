#include <millrace/millrace.hpp>
#include <millrace/proto/avro.hpp>

#include "tests/formats/expect.hpp"
#include "tests/formats/order.hpp"
#include "tests/formats/temporary_directory.hpp"

using namespace millrace;

namespace error_values_test {

struct Scores {
  std::map<std::string, std::int8_t> scores;
};
BOOST_DESCRIBE_STRUCT(Scores, (), (scores))

struct WideScores {
  std::map<std::string, std::int32_t> scores;
};
BOOST_DESCRIBE_STRUCT(WideScores, (), (scores))

/// Checks that `call` throws a FormatError that contains `expected`, and no part of the value 4711.
template <class Call>
void expect_redacted_error(const std::string& expected, Call call) {
  try {
    static_cast<void>(call());
    BOOST_ERROR("nothing was thrown; expected: " + expected);
  } catch (const FormatError& error) {
    const std::string message = error.what();
    BOOST_TEST((message.contains(expected) && !message.contains("4711")),
               message << "; expected: " << expected);
  }
}

BOOST_AUTO_TEST_SUITE(error_values)

BOOST_AUTO_TEST_CASE(errors_name_the_field_and_omit_its_value) {
  const std::map<std::string, std::string> expected_by_json{
      {R"({"id":"x4711"})", "the field 'id' is a string, but must be of type int64"},
      {R"({"id":4711.5})", "the field 'id' is a number, but must be of type int64"},
      {R"({"status":"x4711"})", "the field 'status' is a name that is no shop::Status"},
      {R"({"placed":"x4711"})", "the field 'placed' is a string that is not a time"},
      {R"({"taxes":{"vat":1,"x4711":true}})", "the field 'taxes[1]' is a boolean"},
      {"4711", "it is a number"}};
  for (const auto& [json, expected] : expected_by_json)
    expect_redacted_error(expected, [&] { return JsonSerde<shop::Order>{}.read(json); });

  const std::string avro = written(AvroSerde<WideScores>{}, WideScores{{{"x4711", 4711}}});
  expect_redacted_error("the field 'scores[0]' is a number that is out of the range of int8",
                        [&] { return AvroSerde<Scores>{}.read(avro); });
  shop::Order order;
  order.taxes = {{"x4711", std::numeric_limits<double>::infinity()}};
  expect_redacted_error("the field 'taxes[0]' is infinite",
                        [&] { return written(JsonSerde<shop::Order>{}, order); });
  order.status = static_cast<shop::Status>(4711);
  expect_redacted_error("the field 'status' is a number that is no shop::Status",
                        [&] { return written(JsonSerde<shop::Order>{}, order); });
}

BOOST_AUTO_TEST_CASE(a_setting_adds_the_value) {
  const TemporaryDirectory directory{"error-values"};
  Topology topology{"copy"};
  topology.stream<std::string, std::string>("in").to("out");
  const auto read_order = [] { return JsonSerde<shop::Order>{}.read(R"({"taxes":{"vat":"x4711"}})"); };
  const Node verbose{topology, {.data_dir = directory.path, .show_values_in_errors = true}};
  expect_error<FormatError>("the field 'taxes.vat' is a string ('x4711')", read_order);
  const Node by_default{topology, {.data_dir = directory.path}};
  expect_redacted_error("the field 'taxes[0]' is a string", read_order);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace error_values_test
