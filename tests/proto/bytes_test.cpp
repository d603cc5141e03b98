#include <google/protobuf/wrappers.pb.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <millrace/proto/pack.hpp>
#include <millrace/proto/record_buffer.hpp>
#include <millrace/proto/serde.hpp>
#include <random>

using namespace std::string_literals;
using millrace::FormatError;

namespace {

template <class T>
void check_bytes(const T& value, const std::string& bytes) {
  const millrace::Serde<T> serde = millrace::DefaultSerde<T>{};
  std::string scratch;
  BOOST_TEST(serde.view(value, scratch) == bytes);
  BOOST_CHECK(serde.read(bytes) == value);
}

}  // namespace

BOOST_AUTO_TEST_CASE(serdes_write_what_java_writes) {
  check_bytes("añ"s, "a\xc3\xb1");
  check_bytes(millrace::Bytes{std::byte{0}, std::byte{255}}, "\0\xff"s);
  check_bytes(true, "\1");
  check_bytes(std::int16_t{-2}, "\xff\xfe");
  check_bytes(std::int32_t{258}, "\0\0\1\2"s);
  check_bytes(std::numeric_limits<std::int64_t>::min(), "\x80\0\0\0\0\0\0\0"s);
  check_bytes(1.5F, "\x3f\xc0\0\0"s);
  check_bytes(-2.0, "\xc0\0\0\0\0\0\0\0"s);
}

BOOST_AUTO_TEST_CASE(a_number_of_the_wrong_size_is_refused) {
  BOOST_CHECK_THROW(millrace::DefaultSerde<std::int64_t>::read("1234"), FormatError);
  BOOST_CHECK_THROW(millrace::DefaultSerde<double>::read(""), FormatError);
}

BOOST_AUTO_TEST_CASE(a_message_with_no_bytes_is_a_value) {
  using Message = google::protobuf::StringValue;
  const millrace::Serde<Message> serde = millrace::DefaultSerde<Message>{};
  std::string scratch;
  const millrace::NullableBytes bytes = serde.view_nullable(Message{}, scratch);
  BOOST_CHECK(bytes == "");
  std::optional<Message> read;
  serde.read_nullable(bytes, read);
  BOOST_TEST(read.has_value());
  BOOST_CHECK_THROW(static_cast<void>(serde.read("\xff")), FormatError);
}

BOOST_AUTO_TEST_CASE(record_buffers_give_back_what_was_put_in) {
  std::mt19937_64 random{1};
  const auto some_bytes = [&]() -> std::optional<std::string> {
    if (random() % 4 == 0) return std::nullopt;
    return std::string(random() % 3 == 0 ? 0 : random() % 300, static_cast<char>(random()));
  };
  std::vector<millrace::Record<std::string, std::string>> records(500);
  millrace::RecordBuffer buffer;
  for (auto& [key, value, timestamp, headers] : records) {
    key = some_bytes();
    value = some_bytes();
    timestamp = static_cast<millrace::Timestamp>(random() >> (random() % 64));
    while (random() % 2 == 0) headers.push_back({some_bytes().value_or(""), some_bytes()});
    buffer.append({key, value, timestamp, encode_headers(headers)});
  }

  millrace::RecordCursor cursor{buffer.bytes()};
  millrace::RecordView view;
  for (const auto& record : records) {
    BOOST_TEST_REQUIRE(cursor.next(view));
    BOOST_CHECK(view.key == record.key && view.value == record.value && view.timestamp == record.timestamp);
    BOOST_CHECK(millrace::decode_headers(view.headers) == record.headers);
  }
  BOOST_TEST(!cursor.next(view));
  BOOST_CHECK_THROW(millrace::RecordCursor{"\x05kk"}.next(view), FormatError);
}

BOOST_AUTO_TEST_CASE(a_pack_has_the_documented_bytes_and_a_newer_one_is_refused) {
  millrace::RecordBuffer records;
  records.append({"k", std::nullopt, 3});
  std::string bytes;
  millrace::detail::Pack{.sender = 5, .leading = 1, .body = records.bytes()}.write(bytes);
  BOOST_TEST(bytes == "\1\0\5\1\2k\0\6\0"s);
  bytes[0] = 2;
  BOOST_CHECK_THROW(millrace::detail::Pack::read(bytes), FormatError);
}
