#include <absl/time/time.h>

#include <millrace/proto/errors.hpp>
#include <millrace/proto/structs/json_time.hpp>
#include <random>

#include "tests/formats/expect.hpp"

using millrace::detail::parse_time;

BOOST_AUTO_TEST_SUITE(json_times)

BOOST_AUTO_TEST_CASE(agree_with_abseil) {
  std::mt19937_64 random{1};
  for (const auto& [per_second, decimals] :
       {std::pair{1, "0"}, {10, "3"}, {1000, "3"}, {1'000'000, "6"}, {1'000'000'000, "9"}}) {
    for (int round = 0; round < 2000; ++round) {
      const std::int64_t ticks =
          static_cast<std::int64_t>(random()) >> (random() % 50 + (per_second > 1000 ? 0 : 13));
      std::string text;
      millrace::detail::append_time(text, ticks, per_second);
      BOOST_REQUIRE_EQUAL(text, absl::FormatTime(std::string{"%E4Y-%m-%dT%H:%M:%E"} + decimals + "SZ",
                                                 absl::UnixEpoch() + (absl::Seconds(1) / per_second * ticks),
                                                 absl::UTCTimeZone()));
      BOOST_REQUIRE_EQUAL(parse_time(text, per_second, {}), ticks);
    }
  }
}

BOOST_AUTO_TEST_CASE(round_down_and_must_exist) {
  BOOST_TEST(parse_time("1970-01-01T00:00:01.5Z", 1000, {}) == 1500);
  BOOST_TEST(parse_time("1969-12-31T23:59:59.9999Z", 1000, {}) == -1);
  BOOST_TEST(parse_time("1970-01-01T00:00:60Z", 1, {}) == 60);
  for (const char* text : {"2023-02-29T00:00:00Z", "2023-13-01T00:00:00Z", "2023-01-01T24:00:00Z",
                           "2023-01-01T00:60:00Z", "2023-01-01T00:00:0xZ", "2023-01-01T00:00:00", "Z"}) {
    expect_error<millrace::FormatError>("not a time", [&] { return parse_time(text, 1000, {}); });
  }
}

BOOST_AUTO_TEST_SUITE_END()
