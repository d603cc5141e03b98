#include "millrace/app/repair/take_over.hpp"

#include <boost/describe/class.hpp>

#include "millrace/proto/json.hpp"
#include "millrace/state/row_format.hpp"
#include "tests/repair/desk.hpp"

namespace moving {

struct Basket {
  std::int64_t items = 0;
  std::string last;
};
BOOST_DESCRIBE_STRUCT(Basket, (), (items, last))

}  // namespace moving

namespace {

using namespace millrace;
using namespace rig;
using detail::TakeOverOptions;
using moving::Basket;
using std::string;

const Timestamp today = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds{1};

string long_bytes(std::int64_t number) {
  string bytes;
  append_big_endian(bytes, number);
  return bytes;
}

/// Topics and offsets as Kafka Streams leaves them, under the id ID-old.
struct Stopped : Desk {
  Stopped() { create("in"); }

  string make(const string& name, std::int32_t partitions, Cleanup cleanup = Cleanup::compact) {
    const TopicSpec spec{old + "-" + name, partitions, cleanup};
    log->create({&spec, 1});
    return spec.name;
  }

  void commit(const string& group, const TopicPartition& partition, Offset offset) {
    const PartitionOffset read{partition, offset};
    log->publish_offsets(group, {&read, 1});
  }

  void commit_all(const string& group, const string& name) {
    for (const TopicPartition& partition : partitions(name))
      commit(group, partition, log->ends({&partition, 1}, End::stable).front());
  }

  string take(const Topology& topology, TakeOverOptions options = {}) {
    if (options.from.empty()) options.from = old;
    return describe(detail::take_over(topology.graph(), settings(), options), options);
  }

  string old = id + "-old";
  std::int32_t home = partition_for("k0", 2);
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(take_overs, Stopped)

BOOST_AUTO_TEST_CASE(rows_deletions_times_and_unread_records_are_carried) {
  create("other");
  produce("in", numbered(0, 10));
  produce("other", {{"k0", "north"}});
  commit_all(old, "in");
  commit_all(old, "other");
  append(make("STORE-3-changelog", 2), home,
         {{"k0", long_bytes(1), today},
          {"gone", long_bytes(5), today},
          {"k0", long_bytes(40), today + 60'000},
          {"gone", std::nullopt, today}});
  // With other partitions than ours, so the rows must move.
  append(make("by-value-changelog", 3), 2, {{"a", long_bytes(100), today}, {"b", long_bytes(200), today}});
  const string repartition = make("by-value-repartition", 3, Cleanup::trim);
  append(repartition, 2,
         {{"a", "read", today}, {"a", "unread", today}, {"b", "unread", today}, {"b", std::nullopt, today}});
  commit(old, {repartition, 2}, 1);
  make("forgotten-changelog", 2);
  const Topology topology = tally(id, {.by_value = true, .reads_table = true, .joins = true});

  BOOST_TEST(mentions(take(topology), {"blocked  store tallies", "--carry tallies=NAME",
                                       "left     topic STORE-3", "Nothing was changed"}));
  TakeOverOptions options{.carry = {"tallies=STORE-3"}, .dry_run = true};
  BOOST_TEST(mentions(take(topology, options), {"store tallies: 4 records", "repartition by-value: 2 records",
                                                "store lookup: 1 records", "left     topic forgotten"}));
  BOOST_TEST(!exists("millrace-control"));
  options.dry_run = false;
  BOOST_TEST(mentions(take(topology, options), {"Taken over"}));

  produce("in", {{"k0", "a"}});
  const auto node = start(topology, "a");
  node->wait_until_idle();
  using Rows = std::vector<std::pair<string, std::int64_t>>;
  const auto rows = [&](const string& store) {
    Rows all;
    for (const auto& [key, count] : node->store<string, std::int64_t>(store).all())
      all.emplace_back(key, count);
    std::ranges::sort(all);
    return all;
  };
  BOOST_TEST((rows("tallies") == Rows{{"k0", 41}}));
  BOOST_TEST((rows("by-value") == Rows{{"a", 102}, {"b", 201}}));
  BOOST_TEST((read("joined") == Pairs{{"k0", "north a"}}));
  BOOST_TEST(read("old-STORE-3-changelog").size() == 4U);
  Timestamp row_time = 0;
  scan("millrace-tallies-changelog", [&](const LogRecord& record) {
    if (record.value) row_time = detail::decode_row(*record.value).timestamp;
  });
  BOOST_TEST(row_time == today + 60'000);
  node->stop();
  BOOST_TEST(mentions(error_of([&] { take(topology, options); }), {"has state of its own"}));
}

BOOST_AUTO_TEST_CASE(structs_are_converted_and_windows_are_named) {
  using namespace std::chrono_literals;
  Topology topology{id};
  const auto grouped = topology.stream<string, string>(topic("in")).group_by_key();
  grouped
      .aggregate(
          Basket{}, [](const string& item, const Basket& so_far) { return Basket{so_far.items + 1, item}; },
          "baskets")
      .to(topic("out"));
  grouped.windowed_by(TumblingWindows{10s, 1h}).count("windows");
  commit_all(old, "in");
  append(make("baskets-changelog", 2), home, {{"k0", R"({"items": 6, "last": "tea"})", today}});
  make("windows-changelog", 2, Cleanup::retain);

  BOOST_TEST(mentions(take(topology), {"blocked  store windows", "--leave windows"}));
  BOOST_TEST(mentions(error_of([&] { take(topology, {.leave = {"widnows"}}); }), {"widnows"}));
  BOOST_TEST(mentions(take(topology, {.leave = {"windows"}}), {"left     store windows", "Taken over"}));
  produce("in", {{"k0", "jam"}});
  start(topology, "a")->wait_until_idle();
  BOOST_TEST((read("out") == Pairs{{"k0", R"({"items":7,"last":"jam"})"}}));
}

BOOST_AUTO_TEST_CASE(one_that_is_cut_short_bars_nodes_and_can_be_run_again) {
  commit_all(old, "in");
  // More than one transaction's worth comes before the record that stops it.
  const string long_key(100'000, 'k');
  const string one = long_bytes(1);
  std::vector<RecordView> rows(100);
  for (std::size_t cut = 0; RecordView& row : rows)
    row = {std::string_view{long_key}.substr(cut++), one, today};
  rows.push_back({"k0", "text", today});
  append(make("wrong-changelog", 2), home, rows);
  append(make("tallies-changelog", 2), home, {{"k0", long_bytes(7), today}});

  BOOST_TEST(mentions(error_of([&] { take(tally(id), {.carry = {"tallies=wrong"}}); }),
                      {"offset 100", "can't be read as int64", "there are 4"}));
  BOOST_TEST(!read("millrace-tallies-changelog").empty());
  BOOST_TEST(mentions(error_of([&] { run(tally(id)); }), {"take-over", "unfinished"}));
  take(tally(id));
  take(tally(id));
  BOOST_TEST(run(tally(id)) == 7);
}

BOOST_AUTO_TEST_CASE(offsets_that_would_miscount_block_it) {
  BOOST_TEST(mentions(error_of([&] { take(tally(id)); }), {"no offsets", old}));
  produce("in", numbered(0, 10));
  commit(old, {make("tallies-changelog", 3), 0}, 0);
  BOOST_TEST(
      mentions(take(tally(id)), {"blocked  input", "no offset", "has 3 partitions, and this store 2"}));
  commit(old, {topic("in"), 0}, 500);
  BOOST_TEST(mentions(take(tally(id)), {"blocked  input", "offset 500 is outside"}));
}

BOOST_AUTO_TEST_CASE(a_first_start_leaves_another_programs_offsets_alone) {
  produce("in", numbered(0, 10));
  commit(id, {topic("in"), 0}, 1);
  BOOST_TEST(mentions(error_of([&] { run(tally(id)); }), {"another program's offsets", "--take-over " + id}));
  BOOST_TEST(log->find_group(id).offsets.at(0).offset == 1);
  reset_application(tally(id), settings());
  BOOST_TEST(run(tally(id)) == 10);
}

BOOST_AUTO_TEST_SUITE_END()
