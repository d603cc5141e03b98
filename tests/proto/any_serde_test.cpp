#include <boost/test/unit_test.hpp>
#include <cstdint>
#include <string>
#include <type_traits>

#include "millrace/proto/serde.hpp"

BOOST_AUTO_TEST_SUITE(any_serde)

using millrace::Serde;

static_assert(!std::is_constructible_v<Serde<std::int64_t>, Serde<std::string>>);

BOOST_AUTO_TEST_CASE(only_the_original_value_type_can_be_restored) {
  const Serde<std::int32_t> original = millrace::DefaultSerde<std::int32_t>{};
  const millrace::detail::AnySerde& erased = original;
  BOOST_TEST(Serde<std::int32_t>{erased}.read(std::string{"\0\0\1\2", 4}) == 258);
  BOOST_CHECK_THROW(Serde<std::int64_t>{erased}, millrace::SetupError);
  BOOST_TEST(!Serde<std::int64_t>{millrace::detail::AnySerde{}});
}

BOOST_AUTO_TEST_SUITE_END()
