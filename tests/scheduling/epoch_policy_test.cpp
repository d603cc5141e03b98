#include "millrace/runtime/task/epoch_policy.hpp"

#include <boost/test/unit_test.hpp>

using namespace std::chrono_literals;

namespace {

using millrace::detail::EpochPolicy;

struct EpochPolicyFixture {
  static constexpr EpochPolicy::TaskConditions backlog{.has_backlog = true, .has_advanced = true};

  [[nodiscard]] EpochPolicy make_policy() const { return {load, sizer, std::size_t{32} << 20, false}; }

  std::shared_ptr<millrace::detail::HostLoad> load = std::make_shared<millrace::detail::HostLoad>();
  std::shared_ptr<millrace::detail::CommitSizer> sizer =
      std::make_shared<millrace::detail::CommitSizer>(100'000);
  EpochPolicy policy = make_policy();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(epoch_policy, EpochPolicyFixture)

BOOST_AUTO_TEST_CASE(an_epoch_closes_at_once_without_backlog_and_within_a_second_under_backlog) {
  BOOST_TEST(!policy.find_close_time({}, 0s).has_value());
  for (const auto expected : {250ms, 500ms, 1000ms, 1000ms}) {
    BOOST_TEST((policy.find_close_time(backlog, 0s) == expected));
    BOOST_TEST(!policy.close_epoch(true).was_limited);
    BOOST_TEST(!policy.find_close_time(backlog, 0s).has_value());
    policy.on_epoch_committed();
  }
  BOOST_TEST((policy.find_close_time({.has_advanced = true}, 0s) == 0s));
}

BOOST_AUTO_TEST_CASE(records_in_flight_count_towards_the_commit_limit) {
  policy.on_records_read(10, 100, true, 0s);
  policy.on_records_processed(10, 10'000);
  BOOST_TEST(policy.limit_record_count(2048) == 91U);
  BOOST_TEST(!policy.is_full());
  policy.on_records_read(91, 910, true, 0s);
  BOOST_TEST(policy.is_full());
  BOOST_TEST((policy.find_close_time(backlog, 0s) == 0s));
  BOOST_TEST(policy.close_epoch(true).was_limited);
}

BOOST_AUTO_TEST_CASE(output_that_appears_only_at_the_barrier_limits_the_next_epoch) {
  policy.on_records_read(10, 100, true, 0s);
  policy.on_epoch_sealed(policy.close_epoch(true), 100'000, 0);
  BOOST_TEST(policy.limit_record_count(2048) == 11U);
}

BOOST_AUTO_TEST_CASE(only_tasks_with_backlog_share_the_commit_limit) {
  policy.on_records_read(60, 600, true, 0s);
  policy.on_records_processed(60, 60'000);
  {
    EpochPolicy other = make_policy();
    other.on_records_read(1, 10, false, 0s);
    BOOST_TEST(!policy.is_full());
    other.on_records_read(1, 10, true, 0s);
    BOOST_TEST(policy.is_full());
  }
  BOOST_TEST(!policy.is_full());
}

BOOST_AUTO_TEST_SUITE_END()
