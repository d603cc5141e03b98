#include "millrace/runtime/task/tick_sizer.hpp"

#include <boost/test/unit_test.hpp>

using namespace std::chrono_literals;
using millrace::detail::Micros;
using millrace::detail::TickSizer;

namespace {

void run_backlog(TickSizer& sizer, Micros per_record) {
  for (int tick = 0; tick < 20; ++tick) {
    const std::size_t records = sizer.most_records();
    sizer.on_sent(records, 0us);
    sizer.on_done(per_record * static_cast<Micros::rep>(records));
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(ticks_shrink_for_slow_operators_and_grow_back) {
  TickSizer sizer{2048};
  run_backlog(sizer, 1us);
  BOOST_TEST(sizer.most_records() == 2048U);
  run_backlog(sizer, 2ms);
  BOOST_TEST(sizer.most_records() == 100U);
  run_backlog(sizer, 100ms);
  BOOST_TEST(sizer.most_records() == 4U);
  run_backlog(sizer, 1min);
  BOOST_TEST(sizer.most_records() == 1U);
  run_backlog(sizer, 1us);
  BOOST_TEST(sizer.most_records() == 2048U);
}

BOOST_AUTO_TEST_CASE(the_latency_of_concurrent_calls_does_not_shrink_ticks) {
  constexpr Micros call_latency = 3s;
  constexpr std::size_t max_in_flight = 256;
  TickSizer sizer{2048};
  for (int tick = 0; tick < 20; ++tick) {
    const std::size_t records = sizer.most_records();
    const auto round_trips = static_cast<Micros::rep>((records + max_in_flight - 1) / max_in_flight);
    sizer.on_sent(records, 0us);
    sizer.on_done(round_trips * call_latency, call_latency);
  }
  BOOST_TEST(sizer.most_records() >= max_in_flight);
  BOOST_TEST(sizer.most_records() <= 4 * max_in_flight);
}
