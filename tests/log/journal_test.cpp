#include "millrace/runtime/log/journal/journal.hpp"

#include <map>
#include <ranges>

#include "millrace/runtime/log/journal/marks.hpp"
#include "tests/log/fixture.hpp"

namespace millrace::log_test {
namespace {

using namespace std::chrono_literals;

/// Writes one record at a time, last append first, and calls `before_each` ahead of each.
class PlainWriter final : public Writer {
 public:
  PlainWriter(Log& log, std::function<void()> before_each)
      : writer_(log.open_writer(unique_name())), before_each_(std::move(before_each)) {}

  void commit(std::span<Append> appends) override {
    for (Append& append : std::views::reverse(appends)) {
      RecordCursor cursor{append.records->bytes()};
      for (RecordView record; cursor.next(record);) {
        before_each_();
        RecordBuffer one;
        one.append(record);
        append.end = log_test::commit(*writer_, append.to, one);
      }
    }
  }

 private:
  std::unique_ptr<Writer> writer_;
  std::function<void()> before_each_;
};

struct Journal : InMemory {
  Journal() {
    const std::vector<TopicSpec> specs{settings.topic(), {positions.topic, 1, Cleanup::compact}};
    log->create(specs);
  }

  std::unique_ptr<Writer> open() {
    return detail::open_journaled_writer(*log, std::make_unique<PlainWriter>(*log, [this] { step(); }),
                                         settings, "id");
  }

  void step() {
    if (steps_left-- == 0) on_last_step();
  }

  /// One record of output, two rows, one of which fills several chunks, and a position.
  void commit_epoch(Writer& writer, const std::string& name) const {
    const RecordBuffer one = buffer_of({name});
    RecordBuffer rows;
    rows.append({"a", name + std::string(600'000, ' '), 1000});
    rows.append({"b", name, 1000});
    std::vector<Append> appends{{output, &one}, {changelog, &rows, true}, {positions, &one}};
    writer.commit(appends);
    BOOST_TEST(appends[1].end <= end(changelog));
    BOOST_TEST(appends[1].end > 0);
  }

  /// The epoch's name, if all rows and the position agree on it.
  std::string state() const {
    std::map<std::string, std::string> last;
    for (const TopicPartition& partition : {changelog, positions}) {
      read_to_end(*log, partition, 0,
                  [&](const LogRecord& row) { last[std::string{*row.key}] = row.value->substr(0, 3); });
    }
    return last["a"] == last["b"] && last["a"] == last["key"] ? last["a"] : "torn";
  }

  detail::JournalSettings settings{.application = "app", .write_time = 0ms, .lease = 60s};
  TopicPartition output = make_topic();
  TopicPartition changelog = make_topic(Cleanup::compact);
  TopicPartition positions{"app-millrace-positions", 0};
  int steps_left = -1;
  std::function<void()> on_last_step = [] { throw LogError{"killed"}; };
};

BOOST_AUTO_TEST_SUITE(journal)

BOOST_AUTO_TEST_CASE(state_is_whole_and_follows_output_wherever_a_writer_and_its_heir_die) {
  constexpr int most_steps = 12;
  std::map<std::string, int> outcomes;
  for (int first = 0; first <= most_steps; ++first) {
    for (const int second : {-1, 0, 1, 2, 3, 4, 5, 6, 7}) {
      Journal rig;
      const auto writer = rig.open();
      rig.commit_epoch(*writer, "old");
      const auto dying_after = [&](int steps, const std::function<void()>& work) {
        rig.steps_left = steps;
        try {
          work();
        } catch (const LogError&) {
          return true;
        }
        rig.steps_left = -1;
        return false;
      };
      const bool died = dying_after(first, [&] { rig.commit_epoch(*writer, "new"); });
      ++outcomes["before the fence: " + rig.state()];
      rig.settings.write_time = -rig.settings.lease;  // the dead need no time to finish
      if (dying_after(second, [&] { rig.open(); })) rig.open();

      BOOST_TEST_CONTEXT("deaths after " << first << " and " << second << " records") {
        const std::string state = rig.state();
        ++outcomes[state];
        BOOST_TEST((state == "new" || (died && state == "old")));
        BOOST_TEST((state == "old" || rig.values(rig.output).back() == "new"));
        rig.commit_epoch(*rig.open(), "end");
        rig.open();
        BOOST_TEST(rig.state() == "end");
      }
    }
  }
  BOOST_TEST(outcomes["before the fence: torn"] > 0);
  BOOST_TEST(outcomes["old"] > 0);
  BOOST_TEST(outcomes["new"] > 0);
}

BOOST_FIXTURE_TEST_CASE(a_fenced_writer_changes_no_state, Journal) {
  const auto earlier = open();
  commit_epoch(*earlier, "old");
  commit_epoch(*open(), "new");
  BOOST_CHECK_THROW(commit_epoch(*earlier, "bad"), FencedError);
  open();
  BOOST_TEST(state() == "new");
}

BOOST_FIXTURE_TEST_CASE(a_fence_waits_for_a_commit_that_may_still_be_under_way, Journal) {
  const auto writer = open();
  steps_left = 5;  // past the output, two chunks and the mark
  BOOST_CHECK_THROW(commit_epoch(*writer, "new"), LogError);
  settings.write_time = 1s - settings.lease;
  const Timestamp marked = [&] {
    Timestamp time = 0;
    read_to_end(*log, {settings.topic().name, 0}, 0, [&](const LogRecord& mark) { time = mark.timestamp; });
    return time;
  }();
  open();
  BOOST_TEST(std::chrono::system_clock::now().time_since_epoch() / 1ms >= marked + 1000);
  BOOST_TEST(state() == "new");
}

BOOST_AUTO_TEST_CASE(a_mark_with_more_chunks_than_there_can_be_is_refused) {
  constexpr Offset many = Offset{1} << 50;
  for (const Offset end : {Offset{0}, many}) {
    Journal rig;
    rig.settings.write_time = -rig.settings.lease;
    const auto writer = rig.log->open_writer("damage");
    const TopicPartition marks{rig.settings.topic().name, 0};
    commit(*writer, marks, detail::Marks::claim("id/old", 0));
    commit(*writer, marks, detail::Marks::commit("id/old", {"id/old", many, 0, end}, 0));
    BOOST_CHECK_EXCEPTION(rig.open(), FormatError, mentions("commit mark"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::log_test
