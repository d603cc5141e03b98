#include "millrace/app/metrics.hpp"

#include <algorithm>
#include <boost/test/unit_test.hpp>

#include "millrace/app/monitor/users_metrics.hpp"
#include "millrace/proto/errors.hpp"

using namespace millrace::metrics;

BOOST_AUTO_TEST_SUITE(users_metrics)

BOOST_AUTO_TEST_CASE(handles_share_a_series) {
  Counter{"shared_total", "Help.", {{"kind", "a"}}}.add(2);
  Counter{"shared_total", "Help.", {{"kind", "a"}}}.add();
  const auto families = millrace::detail::collect_users_metrics();
  const auto& series = std::ranges::find(families, "shared_total", &prometheus::MetricFamily::name)->metric;
  BOOST_TEST(series.size() == 1);
  BOOST_TEST(series.front().counter.value == 3);
}

BOOST_AUTO_TEST_CASE(refuses_what_would_spoil_the_page) {
  const Gauge gauge{"taken", "Help."};
  for (const char* name : {"taken", "two words", "1st", "", "millrace_lag"})
    BOOST_CHECK_THROW((Counter{name, "Help."}), millrace::SetupError);
  BOOST_CHECK_THROW((Gauge{"labelled", "Help.", {{"a-b", "c"}}}), millrace::SetupError);
  BOOST_CHECK_THROW((Histogram{"unsorted", "Help.", {2, 1}}), millrace::SetupError);
}

BOOST_AUTO_TEST_SUITE_END()
