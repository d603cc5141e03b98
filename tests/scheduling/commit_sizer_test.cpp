#include "millrace/runtime/task/commit_sizer.hpp"

#include <boost/test/unit_test.hpp>

using namespace std::chrono_literals;
using millrace::detail::CommitSizer;
using millrace::detail::Micros;

namespace {

struct CommitSizerFixture {
  static constexpr std::size_t memory_limit_bytes = 32 << 20;

  /// Commits a backlog to a broker with this bandwidth and latency. Returns the last commit's duration.
  Micros commit_backlog(int commit_count, std::size_t bytes_per_second, Micros latency = 5ms) {
    Micros duration{0};
    for (int index = 0; index < commit_count; ++index) {
      const std::size_t bytes = std::min(sizer.get_byte_limit(), memory_limit_bytes);
      duration = latency + Micros{bytes * 1'000'000 / bytes_per_second};
      sizer.on_commit({.bytes = bytes, .duration = duration, .was_limited = bytes < memory_limit_bytes});
    }
    return duration;
  }

  CommitSizer sizer{CommitSizer::initial_bytes};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(commit_sizer, CommitSizerFixture)

BOOST_AUTO_TEST_CASE(the_limit_reaches_the_memory_limit_in_six_fast_commits) {
  commit_backlog(6, 200'000'000);
  BOOST_TEST(sizer.get_byte_limit() == memory_limit_bytes);
}

BOOST_AUTO_TEST_CASE(commits_below_the_limit_do_not_raise_it) {
  for (int index = 0; index < 1000; ++index) sizer.on_commit({.bytes = 10'000, .duration = 1ms});
  BOOST_TEST(sizer.get_byte_limit() == CommitSizer::initial_bytes);
}

BOOST_AUTO_TEST_CASE(the_limit_follows_the_bandwidth_down_and_up) {
  commit_backlog(10, 200'000'000);
  const Micros duration = commit_backlog(2, 2'000'000);
  BOOST_TEST(duration / 1ms > 900);
  BOOST_TEST(duration / 1ms < 1100);
  commit_backlog(5, 200'000'000);
  BOOST_TEST(sizer.get_byte_limit() >= memory_limit_bytes);
}

BOOST_AUTO_TEST_CASE(a_high_fixed_latency_does_not_keep_the_limit_low) {
  commit_backlog(10, 200'000'000);
  commit_backlog(20, 200'000'000, 4s);
  BOOST_TEST(sizer.get_byte_limit() >= memory_limit_bytes);
}

BOOST_AUTO_TEST_CASE(under_a_quota_a_burst_of_fast_commits_does_not_restore_the_limit) {
  commit_backlog(3, 200'000'000);
  sizer.on_commit({.bytes = 4'000'000, .duration = 10s, .was_limited = true, .is_throttled = true});
  const std::size_t burst_start_limit = sizer.get_byte_limit();
  BOOST_TEST(burst_start_limit < 600'000U);
  for (std::size_t total = 0; total < 5'000'000; total += sizer.get_byte_limit())
    sizer.on_commit({sizer.get_byte_limit(), 5ms, true, true});
  BOOST_TEST(sizer.get_byte_limit() < 1'200'000U);
}

BOOST_AUTO_TEST_CASE(a_timeout_shrinks_the_limit_and_a_quick_failure_does_not) {
  commit_backlog(6, 200'000'000);
  sizer.on_failure(memory_limit_bytes, 10ms);
  BOOST_TEST(sizer.get_byte_limit() == memory_limit_bytes);
  sizer.on_failure(memory_limit_bytes, 32s);
  BOOST_TEST(sizer.get_byte_limit() == 512U << 10);
  sizer.on_failure(512 << 10, 32s);
  BOOST_TEST(sizer.get_byte_limit() == CommitSizer::min_bytes);
}

BOOST_AUTO_TEST_SUITE_END()
