#include <map>

#include "script.hpp"

namespace {

using millrace::DropReason;

/// Runs the function on the store, inside a processor, for one record with this timestamp.
template <class View>
class StoreRig {
 public:
  StoreRig(const Topology& topology, const millrace::StoreHandle<View>& handle)
      : driver{around(
            topology,
            {.at_record = [this, handle](TextRecord&, Context& context) { use_(context.store(handle)); }},
            handle)} {}

  void at(Timestamp time, std::function<void(View&)> use) {
    use_ = std::move(use);
    write(driver, "in", "k", "", time);
  }

  TestDriver driver;

 private:
  std::function<void(View&)> use_;
};

/// A scan's visitor, which notes each row as its parts with spaces between.
struct Seen {
  auto note() {
    return [this](const auto&... parts) {
      Text line;
      ((line += " " + millrace::detail::text_of(std::optional{parts})), ...);
      lines.push_back(line.substr(1));
    };
  }

  void were(const Lines& expected) { check_lines(std::exchange(lines, {}), expected); }

  Lines lines;
};

/// The rows of a changelog that have no tombstone.
std::size_t live_rows(TestDriver& driver, const Text& store) {
  std::map<Text, bool> rows;
  for (const TextRecord& record : driver.read<Text, Text>("test-millrace-" + store + "-changelog")) {
    rows[*record.key] = record.value.has_value();
  }
  BOOST_TEST(!rows.empty());
  return std::erase_if(rows, [](const auto& row) { return row.second; });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stores, Seen)

BOOST_AUTO_TEST_CASE(key_value_scans_merge_stored_and_new_rows) {
  for (const bool in_memory : {false, true}) {
    Topology topology{"test"};
    StoreRig rig{topology, topology.key_value_store<Text, Text>("rows", {.in_memory = in_memory})};
    rig.at(0, [](auto& store) {
      for (const char* key : {"a", "ab", "b", "c", "d"}) store.put(key, "1");
    });
    rig.driver.restart();
    rig.at(0, [&](auto& store) {
      store.put("aa", "");
      store.put("d", std::nullopt);
      BOOST_TEST(
          (store.erase("c") == "1" && !store.erase("c") && !store.contains("d") && store.contains("aa")));
      store.edit("b") += "2";
      store.all(note());
      were({"a 1", "aa ", "ab 1", "b 12"});
      store.range("aa", "b", note(), {.reverse = true});
      were({"b 12", "ab 1", "aa "});
      store.prefix("a", note(), {.limit = 2});
      were({"a 1", "aa "});
      store.all([&](const Text& key, const Text&) { return store.erase(key) != ""; });
    });
    const std::vector<std::pair<Text, Text>> left{{"ab", "1"}, {"b", "12"}};
    BOOST_TEST((rig.driver.store<Text, Text>("rows").all() == left));
  }
}

BOOST_AUTO_TEST_CASE(rows_expire_by_stream_time_with_tombstones) {
  Topology topology{"test"};
  const auto seen = topology.key_value_store<std::string, std::string>("seen", {.time_to_live = 10ms});
  StoreRig rig{topology, seen};
  rig.at(100, [](auto& store) {
    store.put("a", "1");
    store.put("b", "1");
    store.put("unread", "1");
  });
  rig.at(109, [](auto& store) { store.edit("b") = store.get("a").value() + "2"; });
  rig.driver.restart(false);
  rig.at(110, [&](auto& store) {
    store.all(note());
    were({"b 12"});
    BOOST_TEST(!store.get("a"));
  });
  BOOST_TEST((rig.driver.store<Text, Text>("seen").all().size() == 1));
  rig.at(119, [](auto&) {});
  BOOST_TEST(live_rows(rig.driver, "seen") == 0);
}

BOOST_AUTO_TEST_CASE(rows_expire_by_the_wall_clock_without_input) {
  Topology topology{"test"};
  StoreRig rig{topology, topology.key_value_store<Text, Text>(
                             "rows", {.time_to_live = 1min, .expires_by = TimeKind::wall})};
  rig.at(0, [](auto& store) { store.put("a", "1"); });
  rig.driver.advance(59s);
  rig.driver.restart();
  BOOST_TEST((rig.driver.store<Text, Text>("rows").get("a") == "1"));
  rig.driver.advance(1s);
  BOOST_TEST(live_rows(rig.driver, "rows") == 0);
}

BOOST_AUTO_TEST_CASE(windows_are_fetched_by_key_and_start_and_expire) {
  Topology topology{"test"};
  StoreRig rig{topology, topology.window_store<Text, Text>("windows", 10ms, 30ms)};
  rig.at(25, [](auto& store) {
    for (const Timestamp start : {0, 10, 20}) store.put("a", start, "x");
    store.put("ab", 10, "y");
    store.put("b", 20, "z");
  });
  rig.driver.restart(false);
  rig.at(35, [&](auto& store) {
    store.fetch("a", 0, 10, note());
    were({"a 0 x", "a 10 x"});
    store.range("ab", "b", 0, 99, note(), {.reverse = true});
    were({"b 20 z", "ab 10 y"});
    BOOST_TEST((store.put("b", 30, "new") && !store.put("a", 0, "late") && !store.get("a", 0)));
    store.put("a", 20, std::nullopt);
    store.put("future", 9000, "f");
    store.all(0, 20, note());
    were({"a 10 x", "ab 10 y", "b 20 z"});
  });
  BOOST_TEST(rig.driver.dropped(DropReason::late) == 1);
  const auto found = rig.driver.window_store<Text, Text>("windows").fetch("ab");
  BOOST_TEST((found.size() == 1 && found.at(0).first.end == 20 && found.at(0).second == "y"));
}

BOOST_AUTO_TEST_CASE(sessions_are_found_by_the_span_that_they_touch) {
  Topology topology{"test"};
  StoreRig rig{topology, topology.session_store<Text, Text>("sessions", 50ms)};
  rig.at(40, [&](auto& store) {
    store.put("a", 0, 5, "first");
    store.put("a", 10, 20, "second");
    store.put("a", 30, 40, "third");
    store.put("b", 10, 10, "other");
    store.fetch("a", 5, 10, note());
    were({"a 0 5 first", "a 10 20 second"});
    store.fetch("a", 6, 29, note(), {.reverse = true, .limit = 1});
    were({"a 10 20 second"});
    store.range("b", "c", 0, 99, note());
    were({"b 10 10 other"});
    check_error([&] { store.put("a", 2, 1, ""); }, {"end before it starts"});
  });
  rig.driver.restart(false);
  rig.at(60, [&](auto& store) {
    store.put("a", 30, 40, std::nullopt);
    store.put("a", 30, 60, store.get("a", 10, 20));
    store.all(0, 99, note());
    were({"a 10 20 second", "a 30 60 second"});
  });
  BOOST_TEST((rig.driver.session_store<Text, Text>("sessions").get("a", 30, 60) == "second"));
}

BOOST_AUTO_TEST_CASE(versions_are_read_as_of_a_time_within_the_history) {
  using Version = millrace::Version<Text>;
  Topology topology{"test"};
  StoreRig rig{topology, topology.versioned_store<Text, Text>("versions", 20ms)};
  rig.at(20, [](auto& store) {
    store.put("a", "new", 20);
    store.put("a", "old", 5);
    store.put("a", std::nullopt, 15);
    store.put("still", "here", 1);
    BOOST_TEST((store.get("a") == Version{"new", 20} && store.get("a", 14) == Version{"old", 5}));
    BOOST_TEST((!store.get("a", 4) && !store.get("a", 15)));
  });
  rig.driver.restart(false);
  rig.at(30, [](auto& store) {
    BOOST_TEST((store.put("b", "1", 30) && store.put("b", "edge", 10) && !store.put("b", "late", 9)));
    BOOST_TEST((store.get("a", 10) == Version{"old", 5} && !store.get("a", 9)));
    BOOST_TEST((store.get("still", 2) == Version{"here", 1}));
  });
  BOOST_TEST(rig.driver.dropped(DropReason::late) == 1);
  BOOST_TEST((rig.driver.versioned_store<Text, Text>("versions").get("b", 29) == Version{"edge", 10}));
}

BOOST_AUTO_TEST_CASE(spans_that_cannot_work_are_refused) {
  Topology topology{"test"};
  check_error([&] { topology.window_store<Text, Text>("w", 10ms, 9ms); },
              {"retention of the store 'w' must be at least 10 ms, but is 9 ms"});
  check_error([&] { topology.session_store<Text, Text>("s", 0ms); }, {"retention"});
  check_error([&] { topology.versioned_store<Text, Text>("v", -1ms); }, {"history"});
  check_error([&] { topology.key_value_store<Text, Text>("k", {.time_to_live = 0ms}); }, {"time to live"});
}

BOOST_AUTO_TEST_SUITE_END()
