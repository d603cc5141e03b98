// What a released version has stored, every later one must open.
#include <algorithm>

#include "millrace/app/pipelines/catalog.hpp"
#include "millrace/app/repair/replay.hpp"
#include "millrace/runtime/log/embedded/sqlite.hpp"
#include "tests/cluster/checks.hpp"
#include "tests/stored/archive.hpp"

using namespace millrace;
using namespace rig;
using std::string;

namespace {

namespace fs = std::filesystem;
using Input = std::pair<string, RecordView>;

/// Dies as it comes to the topic 'journaled', which is after its commit's mark.
class DyingWriter final : public Writer {
 public:
  explicit DyingWriter(Log& log) : writer_(log.open_writer("dying")) {}

  void commit(std::span<Append> appends) override {
    if (std::ranges::any_of(appends, [](const Append& append) { return append.to.topic == "journaled"; }))
      throw LogError{"died"};
    writer_->commit(appends);
  }

 private:
  std::unique_ptr<Writer> writer_;
};

struct Shop : Archive {
  /// One at a time, so that the results do not depend on the threads.
  void feed(Node& node, const std::vector<Input>& inputs) {
    for (const auto& [topic, record] : inputs) {
      append(topic, record);
      node.wait_until_idle();
    }
  }

  void write_application() {
    // No record of these ever expires.
    for (const char* name : {"orders", "payments", "rates", "owners", "names", "words", "out", "letters"})
      log().create(std::array{TopicSpec{name, 1, Cleanup::trim}});
    const auto node = start();
    feed(*node, {{"names", {"a", "Ann", 0}},
                 {"rates", {"a", "r1", 500}},
                 {"rates", {"b", "rb", 500}},
                 {"owners", {"o1", "a", 500}},
                 {"owners", {"o2", "a", 500}},
                 {"orders", {"a", "x", 1000}},
                 {"orders", {"a", "y", 2000}},
                 {"orders", {"b", "z", 2000}},
                 {"payments", {"c", "pc", 2000}},
                 {"rates", {"a", "r2", 1500}},
                 {"words", {"w", "read", 0}}});
    mischief->rejects_words = true;
    feed(*node, {{"words", {"w", "rejected", 0}}});
    mischief->rejects_words = false;
    mischief->halts_behind_repartition = true;
    BOOST_CHECK_THROW(feed(*node, {{"words", {"w", "unread", 0}}}), HaltedError);
  }

  void write_other_topics() {
    detail::replay_letters(log(), "shop", {.append_to = {"words"}, .allow_duplicates = true});
    pipelines::change_catalog(log(),
                              [](auto& catalog) { catalog.streams["copy"].set_definition("http | log"); });
    log().create(std::array{journal().topic(), TopicSpec{"journaled", 1, Cleanup::compact}});
    RecordBuffer row;
    row.append({"key", "unfinished", 0});
    Append append{{"journaled", 0}, &row, true};
    BOOST_CHECK_THROW(open_journaled(std::make_unique<DyingWriter>(log()))->commit({&append, 1}), LogError);
  }

  /// Leaves their offsets as they are, so only the state folder still has the rows. In a log of version 1, a
  /// compacted topic without batches is valid.
  void empty_the_changelogs() const {
    detail::Sqlite{data / "log.sqlite"}.run_script(
        "UPDATE topics SET cleanup = 1 WHERE name = 'names'; DELETE FROM batches WHERE partition_id IN "
        "(SELECT id FROM partitions WHERE topic LIKE '%-changelog' OR topic = 'names')");
  }

  Texts go_on(const std::function<void()>& meanwhile = [] {}) {
    const Offset before = end("out");
    const auto node = start();
    node->wait_until_idle();
    meanwhile();
    feed(*node, {{"payments", {"a", "pa", 3000}},
                 {"orders", {"c", "v", 3000}},
                 {"orders", {"a", "w", 4000}},
                 {"rates", {"b", "rb2", 5000}},
                 {"owners", {"o2", "b", 5000}},
                 {"rates", {"a", "r3", 6000}},
                 {"orders", {"end", "e", 100'000}}});
    Texts results = read("out", before);
    std::ranges::sort(results);
    return results;
  }

  const Texts expected{"baskets: a 3:xyw",
                       "baskets: c 1:v",
                       "baskets: end 1:e",
                       "kept: a is silent, and has null",
                       "kept: a y x y x",
                       "kept: b is silent, and has null",
                       "kept: c is silent, and has null",
                       "kept: c null null null null",
                       "kept: end null null null null",
                       "kept: tick 100000",
                       "latest: a w+r2",
                       "latest: a w+r3",
                       "latest: b z+rb2",
                       "named: a w+Ann",
                       "owned: o1 a+r3",
                       "owned: o2 b+rb2",
                       "owners: a 1",
                       "owners: b 1",
                       "paid: a w+pa",
                       "paid: a x+pa",
                       "paid: a y+pa",
                       "paid: b z+null",
                       "paid: c v+pc",
                       "rated: a w+r2",
                       "rated: a x+r1",
                       "rated: a y+r2",
                       "rated: b z+rb",
                       "recent: a null",
                       "recent: a w",
                       "recent: b null",
                       "recent: c null",
                       "recent: c v",
                       "recent: end e",
                       "sessions: a@1000-2000 null",
                       "sessions: a@1000-4000 3",
                       "sessions: c@3000-3000 1",
                       "sessions: end@100000-100000 1",
                       "windows: a@0-10000 3",
                       "windows: b@0-10000 1",
                       "windows: c@0-10000 1",
                       "words: w 1:rejected",
                       "words: w 1:unread"};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(fixtures, Shop)

// Run it by name, with a folder after `--`.
BOOST_AUTO_TEST_CASE(write, *boost::unit_test::disabled()) {
  const auto& command = boost::unit_test::framework::master_test_suite();
  BOOST_REQUIRE_MESSAGE(command.argc == 2 && !fs::exists(command.argv[1]), "name a new folder after --");
  write_application();
  write_other_topics();
  close_log();
  fs::remove(data / "log.sqlite-lock");
  fs::create_directories(command.argv[1]);
  fs::copy(data, command.argv[1], fs::copy_options::recursive);
}

BOOST_AUTO_TEST_CASE(version_1_goes_on_from_its_state_folder) {
  unpack();
  empty_the_changelogs();
  BOOST_TEST(go_on() == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(version_1_goes_on_from_its_topics) {
  unpack();
  fs::remove_all(state);
  BOOST_TEST(go_on() == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(version_2_of_the_embedded_log_is_opened) {
  unpack(2);
  BOOST_TEST(go_on() == expected, boost::test_tools::per_element());
}

// The database is opened again only if every kind of store lets go of it.
BOOST_AUTO_TEST_CASE(a_folder_that_is_deleted_under_the_node_is_rebuilt) {
  unpack();
  const Texts results = go_on([&] {
    fs::remove_all(state);
    // So many rows go to the disk at once.
    RecordBuffer names;
    for (int key = 0; key < 9000; ++key) names.append({std::to_string(key), "unused", 0});
    Append all{{"names", 0}, &names};
    log().open_writer("test")->commit({&all, 1});
    BOOST_REQUIRE(eventually([&] { return rig.said("is damaged") > 0; }));
  });
  BOOST_TEST(results == expected, boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(with_neither_the_results_differ) {
  unpack();
  empty_the_changelogs();
  fs::remove_all(state);
  BOOST_TEST(std::ranges::count(go_on(), "baskets: a 1:w") == 1);
}

BOOST_AUTO_TEST_CASE(version_1_of_the_other_topics_is_understood) {
  unpack();
  const detail::ReplayReport letters = detail::replay_letters(log(), "shop", {});
  BOOST_REQUIRE(letters.size() == 1);
  BOOST_CHECK(letters.begin()->first.fate == detail::Fate::replayed_before);
  BOOST_TEST(letters.begin()->second.last_cause == "rejected");

  BOOST_TEST(pipelines::read_catalog(log()).stream("copy").definition() == "http | log");

  BOOST_TEST(read("journaled").empty());
  const auto heir = open_journaled(log().open_writer("heir"));
  BOOST_CHECK(read("journaled") == Texts{"key: unfinished"});
}

BOOST_AUTO_TEST_SUITE_END()
