#include <map>

#include "millrace/state/key_value_space.hpp"
#include "millrace/state/stored_number.hpp"
#include "tests/state/rig.hpp"

namespace millrace::detail {
namespace {

using Table = Rig<KeyValueSpace<Boxed>>;

void put(Table& rig, std::string_view key, const std::optional<std::string>& text, Timestamp timestamp = 0) {
  auto& entry = rig.space->load(key);
  set_text(entry.value, text);
  entry.timestamp = timestamp;
  rig.space->changed(entry);
}

BOOST_AUTO_TEST_SUITE(key_value)

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a branch for each random step
BOOST_AUTO_TEST_CASE(agrees_with_a_map) {
  for_each_setting([](const auto& backend, std::size_t budget, Dice& dice) {
    const bool keep = dice.one_in(2);
    Table rig{backend, budget, BoxedSerde{}, keep ? Deletions::keep_timestamp : Deletions::forget};
    std::map<std::string, std::pair<std::optional<std::string>, Timestamp>> model;
    for (int step = 0; step < 2000; ++step) {
      const std::string key = dice.key();
      auto& [text, timestamp] = model.try_emplace(key, std::nullopt, no_time).first->second;
      const auto& entry = rig.space->load(key);
      BOOST_REQUIRE(entry.key() == key && text_of(entry.value) == text);
      if (text || keep) BOOST_REQUIRE_EQUAL(entry.timestamp, timestamp);
      if (dice.one_in(2)) {
        text = dice.one_in(3) ? std::nullopt : std::optional{dice.text()};
        put(rig, key, text, timestamp = step);
      }
      if (dice.one_in(10)) {
        std::vector<StoreRow> rows;
        for (const auto& [name, row] : model) {
          if (row.first) rows.push_back({name, *row.first, row.second});
        }
        const StoreQuery query = dice.query();
        BOOST_REQUIRE(rig.store->answer(query) == select(rows, query));
      }
      rig.disturb(dice);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_long_scan_keeps_its_place_while_its_visitor_adds_keys) {
  for (const bool reverse : {false, true}) {
    Table rig{open_memory_backend(), 0, BoxedSerde{}};
    std::vector<std::string> keys;
    for (int number = 1000; number < 1500; ++number)
      put(rig, keys.emplace_back("a long shared start " + std::to_string(number)), "old");
    if (reverse) std::ranges::reverse(keys);
    std::vector<std::string> seen;
    rig.space->scan({.reverse = reverse}, [&](std::string_view key, const Boxed&, Timestamp) {
      seen.emplace_back(key);
      for (const char* ending : {"x", "y", "z"})
        put(rig, keys[seen.size() * 7 % keys.size()] + ending, "added");
      return true;
    });
    BOOST_TEST(seen == keys);
  }
}

BOOST_AUTO_TEST_CASE(a_visitor_may_write) {
  for (const bool reverse : {false, true}) {
    Table rig{open_memory_backend(), 0, BoxedSerde{}};
    for (const char* key : {"a", "c", "e"}) put(rig, key, "old");
    rig.seal();
    rig.write();
    rig.store->trim();
    for (const char* key : {"b", "d"}) put(rig, key, "old");
    std::string seen;
    rig.space->scan({.reverse = reverse}, [&](std::string_view key, const Boxed& value, Timestamp) {
      put(rig, key, {});
      put(rig, std::string{key} + "+", "added");
      put(rig, reverse ? "b" : "d", {});
      put(rig, "c", "new");
      seen += std::string{key} + *value.text + " ";
      return true;
    });
    BOOST_TEST(seen == (reverse ? "eold dold cnew aold " : "aold bold cnew eold "));
  }
}

BOOST_AUTO_TEST_CASE(an_epoch_logs_only_its_net_changes) {
  Table rig{open_memory_backend(), 1 << 20, BoxedSerde{}};
  put(rig, "k", "1");
  put(rig, "k", {});
  BOOST_TEST(rig.seal() == 0U);
  put(rig, "k", "2");
  put(rig, "k", "3");
  BOOST_TEST(rig.store->unsealed_bytes() > 0U);
  BOOST_TEST(rig.seal() == 1U);
  BOOST_TEST(rig.store->unsealed_bytes() == 0U);
  put(rig, "k", "lost in the crash");
  rig.restart(false);
  BOOST_TEST(*rig.space->load("k").value->text == "3");
}

BOOST_AUTO_TEST_CASE(the_cache_keeps_to_its_budget_but_keeps_marked_entries) {
  Table rig{open_memory_backend(), 20'000, BoxedSerde{}};
  auto& marked = rig.space->load("marked");
  marked.mark = 7;
  for (int i = 0; i < 5000; ++i) {
    rig.space->load("absent" + std::to_string(i));
    put(rig, std::to_string(i), "value");
    if (i % 10 == 0) rig.seal();
    if (rig.store->progress()->wants_write()) rig.write();
    BOOST_REQUIRE_LT(rig.store->cached_bytes(), 35'000U);
  }
  BOOST_TEST(rig.space->load("marked").mark == 7U);
  BOOST_TEST(&rig.space->load("marked") == &marked);
  BOOST_TEST(*rig.space->load("0").value->text == "value");
}

BOOST_AUTO_TEST_CASE(a_cache_takes_of_the_reserve_only_once_it_reads_rows_back) {
  constexpr std::size_t share = 20'000;
  constexpr std::size_t reserve = 60'000;
  const auto backend = open_memory_backend();
  Store store{backend->shard("rows", 0, "id"), std::make_shared<CacheBudget>(share, reserve), 1000};
  KeyValueSpace<std::string> space{store, main_space, DefaultSerde<std::string>{}};
  const auto write_all_keys = [&] {
    for (int key = 0; key < 2000; ++key) {
      auto& entry = space.load(std::to_string(key));
      entry.value = "value";
      space.changed(entry);
    }
    const SealedEpoch sealed = store.seal(0);
    store.shard()->write(std::array{&sealed.changes}, static_cast<Offset>(sealed.number));
    store.progress()->mark_written(sealed.number);
    store.trim();
    store.trim();
  };
  write_all_keys();
  BOOST_TEST(store.cached_bytes() <= share);
  write_all_keys();
  BOOST_TEST(store.cached_bytes() > reserve);
  BOOST_TEST(store.cached_bytes() <= share + reserve);
}

BOOST_AUTO_TEST_CASE(a_row_over_the_limit_is_an_error) {
  Table rig{open_memory_backend(), 0, BoxedSerde{}};
  put(rig, "k", std::string(2000, 'x'));
  BOOST_CHECK_EXCEPTION(rig.seal(), Error,
                        says("'rig' has 2012 bytes, and its changelog takes at most 1000"));
}

BOOST_AUTO_TEST_CASE(spaces_share_a_store) {
  const auto shard = open_memory_backend()->shard("s", 0, "id");
  for (const std::int64_t expected : {-5, 6}) {
    Store store{shard, std::make_shared<CacheBudget>(0), 1000};
    KeyValueSpace<int> rows{store, main_space, DefaultSerde<int>{}};
    KeyValueSpace<int> others{store, 255, DefaultSerde<int>{}};
    StoredNumber clock{store, 1, -5};
    BOOST_CHECK_THROW((StoredNumber{store, 1, 0}), SetupError);
    BOOST_TEST(clock.value == expected);
    BOOST_TEST(others.load("k").value.has_value() == (expected == 6));
    BOOST_TEST(store.answer({}).empty());
    BOOST_TEST(store.seal(0).number == 0U);
    ++(clock.value = 5);
    others.load("k").value = 1;
    others.changed(others.load("k"));
    const SealedEpoch sealed = store.seal(42);
    RecordView record;
    RecordCursor{sealed.changes.bytes()}.next(record);
    BOOST_TEST(record.timestamp == 42);
    shard->write(std::array{&sealed.changes}, 1);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
