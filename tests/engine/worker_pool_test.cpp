#include <atomic>
#include <boost/test/unit_test.hpp>
#include <future>

#include "millrace/actors/scheduler.hpp"

using namespace std::chrono_literals;
using namespace millrace::detail;

namespace {

class Spinner final : public Actor {
 public:
  void spin(const std::atomic<bool>* stop) {
    if (!*stop) self(this).send(&Spinner::spin, stop);
  }
  void on_exception(const std::string& /*what*/) override { std::terminate(); }
};

}  // namespace

BOOST_AUTO_TEST_CASE(an_actor_runs_though_its_waker_is_stuck_and_the_other_thread_is_busy) {
  std::atomic<bool> stop = false;
  std::promise<void> woken;
  std::promise<bool> ran_meanwhile;
  Scheduler scheduler{Scheduler::Threads{2, "test"}};
  const auto sleeper = scheduler.spawn<Spinner>();
  for (int i = 0; i < 3; ++i) scheduler.spawn<Spinner>().send(&Spinner::spin, &stop);
  scheduler.spawn<Spinner>().send_after(50ms, [&](Spinner&) {
    sleeper.send([&](Spinner&) { woken.set_value(); });
    ran_meanwhile.set_value(woken.get_future().wait_for(30s) == std::future_status::ready);
  });
  BOOST_TEST(ran_meanwhile.get_future().get());
  stop = true;
}
