#include "millrace/runtime/task/commit_pacer.hpp"

#include <boost/test/unit_test.hpp>

using namespace std::chrono_literals;
using millrace::detail::CommitPacer;
using millrace::detail::Micros;

namespace {

Micros pause_after(CommitPacer& pacer, Micros took) {
  pacer.on_transaction(took);
  return pacer.pause();
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_pause_follows_the_quickest_recent_transaction) {
  CommitPacer pacer{2ms, false};
  BOOST_CHECK(pause_after(pacer, 1s) == CommitPacer::longest_pause);
  BOOST_CHECK(pause_after(pacer, 2ms) == 3ms);
  BOOST_CHECK(pause_after(pacer, 200ms) == 3ms);
  for (int commit = 0; commit < 20; ++commit) pacer.on_transaction(8ms);
  BOOST_CHECK(pacer.pause() == 12ms);
  BOOST_CHECK(pause_after(pacer, 100us) == 2ms);
}

BOOST_AUTO_TEST_CASE(a_local_log_gets_the_least_pause) {
  CommitPacer pacer{2ms, true};
  BOOST_CHECK(pause_after(pacer, 1s) == 2ms);
}
