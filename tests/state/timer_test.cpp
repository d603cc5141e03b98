#include <map>

#include "millrace/state/timer_space.hpp"
#include "tests/state/rig.hpp"

namespace millrace::detail {
namespace {

BOOST_AUTO_TEST_SUITE(timers)

BOOST_AUTO_TEST_CASE(agree_with_a_map) {
  for_each_setting([](const auto& backend, std::size_t budget, Dice& dice) {
    Rig<TimerSpace> rig{backend, budget};
    std::map<std::pair<Timestamp, std::string>, std::string> model;
    for (int step = 0; step < 3000; ++step) {
      const std::pair at{Timestamp{dice.below(6) - 3},
                         std::string(dice.one_in(2) ? 0 : 15, 'a') + dice.key(2)};
      const auto& [due, id] = at;
      BOOST_REQUIRE_EQUAL(rig.space->contains(due, id), model.contains(at));
      if (dice.one_in(2)) {
        rig.space->set(due, id, model[at] = dice.text());
      } else if (dice.one_in(2)) {
        BOOST_REQUIRE_EQUAL(rig.space->cancel(due, id), model.erase(at) == 1);
      } else if (const auto first = model.begin(); first != model.end() && first->first.first <= due) {
        BOOST_REQUIRE_LE(rig.space->next_due(), first->first.first);
        BOOST_REQUIRE((rig.space->pop(due) == Timer{first->first.first, first->first.second, first->second}));
        model.erase(first);
      } else {
        BOOST_REQUIRE(!rig.space->pop(due));
        BOOST_REQUIRE_GT(rig.space->next_due(), due);
      }
      rig.disturb(dice);
    }
    rig.seal();
    rig.write();
    BOOST_TEST(count_rows(*rig.shard) == model.size());
  });
}

BOOST_AUTO_TEST_CASE(a_queue_larger_than_its_budget_comes_out_in_order) {
  constexpr int count = 20'000;
  Rig<TimerSpace> rig{open_memory_backend(), 100'000};
  for (int i = 0; i < 2 * count; ++i) {
    if (i < count) {
      rig.space->set(i * 7919 % count, "id");
    } else {
      BOOST_REQUIRE_EQUAL(rig.space->pop(end_of_time).value().due, i - count);
    }
    if (i % 100 == 0) rig.seal();
    if (rig.store->progress()->wants_write()) rig.write();
    BOOST_REQUIRE_LT(rig.store->cached_bytes(), 150'000U);
  }
  BOOST_TEST(!rig.space->pop(end_of_time));
  BOOST_TEST(rig.space->next_due() == end_of_time);
}

BOOST_AUTO_TEST_CASE(an_entry_set_and_removed_in_one_epoch_is_never_logged) {
  Rig<TimerSpace> rig{open_memory_backend(), 0};
  rig.space->set(5, "evicted");
  rig.seal();
  rig.write();
  rig.store->trim();
  rig.space->set(1, "popped");
  rig.space->set(end_of_time, "cancelled");
  BOOST_TEST(rig.space->pop(1).value().id == "popped");
  BOOST_TEST(rig.space->cancel(end_of_time, "cancelled"));
  BOOST_TEST(rig.seal() == 0U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
