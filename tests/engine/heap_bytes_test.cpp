#include <google/protobuf/wrappers.pb.h>

#include <boost/describe/class.hpp>
#include <boost/test/unit_test.hpp>
#include <map>
#include <millrace/actors/heap_bytes.hpp>
#include <millrace/actors/operators/both.hpp>
#include <vector>

using millrace::detail::heap_bytes;

namespace {

struct Page {
  int number = 0;
  std::optional<std::string> text;
};
BOOST_DESCRIBE_STRUCT(Page, (), (number, text))

struct Book {
  Page cover;
  std::vector<std::int32_t> index;
};
BOOST_DESCRIBE_STRUCT(Book, (), (cover, index))

}  // namespace

BOOST_AUTO_TEST_SUITE(credit)

BOOST_AUTO_TEST_CASE(counts_what_structs_and_messages_hold) {
  BOOST_TEST(heap_bytes(std::optional<std::string>{}) == 0U);
  BOOST_TEST(heap_bytes(std::optional{Book{{1, std::string(1000, 'x')}, {1, 2, 3}}}) == 1012U);
  google::protobuf::StringValue message;
  message.set_value(std::string(1000, 'x'));
  BOOST_TEST(heap_bytes(std::optional{message}) >= 1000U);
}

BOOST_AUTO_TEST_CASE(counts_what_containers_and_pairs_hold) {
  const std::string text(1000, 'x');
  BOOST_TEST(heap_bytes(std::vector<std::string>{}) == 0U);
  BOOST_TEST(heap_bytes(std::vector{text, text, text}) >= 3000U);
  BOOST_TEST(heap_bytes(std::map<int, std::string>{{1, text}, {2, text}}) >= 2000U);
  BOOST_TEST(heap_bytes(std::pair{text, text}) == 2000U);
  BOOST_TEST(heap_bytes(millrace::detail::Both<std::string, Page>{text, Page{1, text}}) == 2000U);
}

BOOST_AUTO_TEST_SUITE_END()
