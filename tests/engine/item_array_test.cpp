#include "millrace/actors/item_array.hpp"

#include <boost/test/unit_test.hpp>
#include <memory>
#include <stdexcept>

BOOST_AUTO_TEST_SUITE(item_array)

using millrace::detail::ItemArray;

BOOST_AUTO_TEST_CASE(growth_preserves_move_only_elements) {
  ItemArray<std::unique_ptr<std::size_t>> array;
  for (std::size_t index = 0; index < 100; ++index)
    array.emplace_back(1, std::make_unique<std::size_t>(index));
  BOOST_REQUIRE_EQUAL(array.size(), 100U);
  for (std::size_t index = 0; index < 100; ++index) BOOST_TEST(*array[index] == index);
}

BOOST_AUTO_TEST_CASE(each_element_is_destroyed_once) {
  const auto shared = std::make_shared<int>();
  {
    ItemArray<std::shared_ptr<int>> first;
    ItemArray<std::shared_ptr<int>> second;
    for (int count = 0; count < 10; ++count) first.emplace_back(2, shared);
    first.pop_back();
    BOOST_TEST(shared.use_count() == 10);
    first.swap(second);
    BOOST_TEST(first.empty());
    BOOST_TEST(second.size() == 9U);
    second.clear();
    BOOST_TEST(shared.use_count() == 1);
    second.emplace_back(2, shared);
  }
  BOOST_TEST(shared.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(a_throwing_constructor_adds_no_element) {
  struct Positive {
    explicit Positive(int number) : value(number) {
      if (number <= 0) throw std::invalid_argument("the number is not positive");
    }
    int value;
  };
  ItemArray<Positive> array;
  array.emplace_back(1, 7);
  BOOST_CHECK_THROW(array.emplace_back(1, 0), std::invalid_argument);
  BOOST_REQUIRE_EQUAL(array.size(), 1U);
  BOOST_TEST(array[0].value == 7);
}

BOOST_AUTO_TEST_SUITE_END()
