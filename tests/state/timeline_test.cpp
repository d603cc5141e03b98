#include <map>

#include "millrace/state/timeline_space.hpp"
#include "tests/state/rig.hpp"

namespace millrace::detail {
namespace {

using Timelines = Rig<TimelineSpace<Boxed>>;
using Position = std::pair<Timestamp, std::int64_t>;
using ModelRows = std::map<Position, std::optional<std::string>>;

auto& put_row(Timelines& rig, std::string_view key, Position at,
              const std::optional<std::string>& text = "v") {
  auto& row = rig.space->insert(rig.space->load(key), at.first, at.second);
  set_text(row.value, text);
  row.timestamp = at.first;
  return row;
}

struct Model {
  void expire_before(Timestamp horizon) {
    for (auto& [key, rows] : keys) {
      auto kept = rows.lower_bound({horizon, first_sub});
      if (retention == Retention::versioned && kept != rows.begin() && std::prev(kept)->second) --kept;
      rows.erase(rows.begin(), kept);
    }
  }

  [[nodiscard]] std::vector<StoreRow> answer(const StoreQuery& query) const {
    std::vector<StoreRow> found;
    for (const auto& [key, rows] : keys) {
      const auto end = rows.upper_bound({query.as_of.value_or(end_of_time), last_sub});
      for (auto row = query.as_of && end != rows.begin() ? std::prev(end) : rows.begin(); row != end; ++row) {
        const auto [time, sub] = row->first;
        if (row->second && time >= query.time_from && time <= query.time_to)
          found.push_back({key, *row->second, time, time, sub});
      }
    }
    return select(found, query);
  }

  Retention retention;
  std::map<std::string, ModelRows> keys{};
};

void check_timeline(const Timeline<Boxed>& timeline, const ModelRows& model, Position probe) {
  ModelRows rows;
  for (const auto* row = timeline.first(); row != nullptr; row = row->next())
    rows[{row->time, row->sub}] = text_of(row->value);
  BOOST_REQUIRE(rows == model);
  const auto same = [&](const auto* row, auto expected) {
    return expected == model.end() ? row == nullptr
                                   : row != nullptr && Position{row->time, row->sub} == expected->first;
  };
  BOOST_REQUIRE(same(timeline.lower_bound(probe.first, probe.second), model.lower_bound(probe)));
  BOOST_REQUIRE(same(timeline.upper_bound(probe.first, probe.second), model.upper_bound(probe)));
  BOOST_REQUIRE(same(timeline.find(probe.first, probe.second), model.find(probe)));
}

void settle(Timelines& rig) {
  for (int round = 0; round < 40; ++round) {
    rig.seal();
    rig.write();
  }
}

BOOST_AUTO_TEST_SUITE(timelines)

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a branch for each random step
BOOST_AUTO_TEST_CASE(agree_with_a_map) {
  for_each_setting([](const auto& backend, std::size_t budget, Dice& dice) {
    Model model{dice.one_in(2) ? Retention::versioned : Retention::windowed};
    Timelines rig{backend, budget, BoxedSerde{}, model.retention};
    Timestamp horizon = -60;
    rig.space->expire_before(horizon);
    for (int step = 0; step < 1500; ++step) {
      const std::string key = dice.key(2);
      const Position at{horizon + dice.below(45) - 5, dice.below(3) - 1};
      auto& timeline = rig.space->load(key);
      check_timeline(timeline, model.keys[key], at);
      if (dice.one_in(2)) {
        put_row(rig, key, at,
                model.keys[key][at] = dice.one_in(5) ? std::nullopt : std::optional{dice.text()});
      } else if (auto* row = timeline.lower_bound(at.first); row != nullptr && dice.one_in(3)) {
        model.keys[key].erase({row->time, row->sub});
        rig.space->erase(*row);
      }
      if (dice.one_in(15)) rig.space->expire_before(horizon += dice.below(3));
      model.expire_before(horizon);
      if (dice.one_in(10)) {
        StoreQuery query = dice.query();
        if (dice.one_in(3)) query.time_from = horizon + dice.below(30);
        if (dice.one_in(3)) query.time_to = horizon + dice.below(40);
        if (dice.one_in(3)) query.as_of = at.first;
        BOOST_REQUIRE(rig.store->answer(query) == model.answer(query));
      }
      rig.disturb(dice);
    }
    settle(rig);
    std::size_t live = 0;
    for (const auto& [key, rows] : model.keys) live += rows.size();
    BOOST_TEST(count_rows(*rig.shard) == live + 1);  // and the horizon
  });
}

BOOST_AUTO_TEST_CASE(extreme_times_keep_their_order_in_rocksdb_files) {
  const TemporaryFolder folder;
  const auto backend = open_rocksdb_backend(folder.path, 0);
  Timelines rig{backend, 0, BoxedSerde{}};
  ModelRows model;
  for (const Timestamp time : {end_of_time, Timestamp{0}, start_of_time, Timestamp{-1}}) {
    for (const std::int64_t sub : {last_sub, first_sub})
      put_row(rig, "a", {time, sub}, model[{time, sub}] = "a");
    put_row(rig, "ab", {time, 0});
  }
  settle(rig);
  backend->flush();
  rig.restart(false);
  check_timeline(rig.space->load("a"), model, {0, 0});
  BOOST_TEST(rig.space->load("").empty());
  BOOST_TEST(rig.store->answer({.reverse = true}).size() == 12U);
}

BOOST_AUTO_TEST_CASE(a_run_ten_times_longer_holds_no_more) {
  for (const std::size_t budget : {30'000, 100 << 20}) {
    Timelines rig{open_memory_backend(), budget, BoxedSerde{}};
    std::array<std::size_t, 2> most_rows{};
    std::array<std::size_t, 2> most_bytes{};
    for (Timestamp now = 0; now < 40'000; ++now) {
      put_row(rig, std::to_string(100'000 + now * 7919 % 40'000), {now, 0});  // no key comes twice
      rig.space->expire_before(now - 1000);
      if (now % 200 != 0) continue;
      rig.seal();
      rig.write(1);
      const bool late = now >= 4000;
      most_rows[late] = std::max(most_rows[late], count_rows(*rig.shard));
      most_bytes[late] = std::max(most_bytes[late], rig.store->cached_bytes());
    }
    BOOST_TEST(most_rows[1] < most_rows[0] * 5 / 4);
    BOOST_TEST(most_bytes[1] < most_bytes[0] * 5 / 4);
  }
}

BOOST_AUTO_TEST_CASE(a_sweep_goes_on_after_a_restart_and_then_rests) {
  Timelines rig{open_memory_backend(), 0, BoxedSerde{}};
  for (int i = 0; i < 2000; ++i) put_row(rig, std::to_string(i), {i % 2, 0});
  rig.seal();
  rig.restart(false);
  rig.space->expire_before(1);
  BOOST_TEST(rig.seal() < 500U);
  rig.restart(false);
  BOOST_TEST(rig.space->horizon() == 1);
  settle(rig);
  BOOST_TEST(count_rows(*rig.shard) == 1001U);
  BOOST_TEST(rig.seal() == 0U);
}

BOOST_AUTO_TEST_CASE(a_marked_row_outlives_expiry_and_eviction) {
  Timelines rig{open_memory_backend(), 0, BoxedSerde{}};
  auto& row = put_row(rig, "k", {1, 0}, "kept");
  row.mark = 1;
  settle(rig);
  rig.space->expire_before(2);
  settle(rig);
  BOOST_TEST(rig.space->load("k").empty());
  BOOST_TEST(row.key() == "k");
  BOOST_TEST(*row.value->text == "kept");
  row.mark = 0;
  settle(rig);
  BOOST_TEST(rig.store->cached_bytes() == 0U);
}

BOOST_AUTO_TEST_CASE(a_row_made_and_erased_in_one_epoch_is_never_logged) {
  Timelines rig{open_memory_backend(), 0, BoxedSerde{}};
  rig.space->erase(put_row(rig, "k", {1, 0}));
  BOOST_TEST(rig.seal() == 0U);
}

BOOST_AUTO_TEST_CASE(one_key_takes_many_rows_in_any_order) {
  Timelines rig{open_memory_backend(), 1 << 30, BoxedSerde{}};
  constexpr Timestamp count = 100'000;
  for (Timestamp i = 0; i < count; ++i) put_row(rig, "k", {i * 7919 % count, 0});
  Timestamp in_order = 0;
  for (auto* row = rig.space->load("k").first(); row != nullptr && row->time == in_order; row = row->next())
    ++in_order;
  BOOST_TEST(in_order == count);
  std::size_t visited = 0;
  rig.space->scan({.time_from = 10, .time_to = 19}, [&](std::string_view key, Timestamp time, auto...) {
    rig.space->erase(*rig.space->load(key).find(time));
    return ++visited > 0;
  });
  BOOST_TEST(visited == 10U);
  BOOST_TEST(rig.space->load("k").upper_bound(9)->time == 20);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
