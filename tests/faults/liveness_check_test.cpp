#include "millrace/app/monitor/liveness_check.hpp"

#include <boost/test/unit_test.hpp>
#include <semaphore>

namespace millrace::detail {
namespace {

BOOST_AUTO_TEST_SUITE(liveness)

BOOST_AUTO_TEST_CASE(only_consecutive_stalls_fail_the_check_and_a_recovery_clears_it) {
  // 'S' is a poll that finds a stall. 'F' is a failure after that poll.
  const std::string polls = "SSSSS.SSSSSSS.";
  const std::string expected = "...........FF.";
  std::string failures;
  std::size_t poll_count = 0;
  std::binary_semaphore constructed{0};
  std::binary_semaphore finished{0};
  std::optional<LivenessCheck> check;
  const auto find_stall = [&]() -> std::optional<std::string> {
    const std::size_t index = poll_count++;
    if (index == 0) constructed.acquire();
    if (index > 0 && index <= polls.size()) failures += check->get_failure().value_or(".");
    if (index == polls.size()) finished.release();
    return index < polls.size() && polls[index] == 'S' ? std::optional<std::string>{"F"} : std::nullopt;
  };
  check.emplace(find_stall, std::chrono::milliseconds{1});
  constructed.release();
  finished.acquire();
  BOOST_TEST(failures == expected);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
