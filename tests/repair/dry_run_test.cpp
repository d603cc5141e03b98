// A dry run validates what the real run would, and writes nothing.
#include <array>

#include "millrace/app/repair/take_over.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "tests/repair/desk.hpp"
#include "tests/repair/unlisted_member.hpp"
#include "tests/stored/files.hpp"

using namespace millrace;
using namespace rig;

namespace {

/// Reads "x=TEXT" and "X=TEXT", and writes the former.
struct PrefixedSerde {
  static std::string format() { return "prefixed"; }
  static void write(const std::string& value, std::string& out) { out += "x=" + value; }
  static std::string read(std::string_view bytes) {
    if (!bytes.starts_with("x=") && !bytes.starts_with("X="))
      throw std::runtime_error{"the prefix is missing"};
    return std::string{bytes.substr(2)};
  }
};

struct DryRunFixture : Desk {
  DryRunFixture() { create("in", 1); }

  /// Commits an input offset for `source_id`, and writes a record to one of its internal topics.
  void add_source_record(const std::string& suffix, std::string_view key, std::string_view value) {
    log->publish_offsets(source_id, std::array{PartitionOffset{{topic("in"), 0}, 0}});
    const TopicSpec spec{source_id + suffix, 1,
                         suffix.ends_with("changelog") ? Cleanup::compact : Cleanup::trim};
    log->create({&spec, 1});
    append(spec.name, 0, {{key, value, detail::system_time()}});
  }

  [[nodiscard]] Topology make_prefixed_table() const {
    Topology topology{id};
    topology
        .stream<std::string, std::string>(topic("in"),
                                          {.key_serde = PrefixedSerde{}, .value_serde = PrefixedSerde{}})
        .repartition("shuffle")
        .group_by_key()
        .reduce(std::plus<std::string>{}, "rows");
    return topology;
  }

  std::string run_take_over(const Topology& topology, bool dry_run) {
    const detail::TakeOverOptions options{.from = source_id, .dry_run = dry_run};
    return describe(detail::take_over(topology.graph(), settings(), options), options);
  }

  [[nodiscard]] int count_offset_commits() const {
    const std::string name = "__consumer_offsets";
    int commit_count = 0;
    for (std::int32_t partition = log->find_topic(name).value().partitions; partition-- > 0;) {
      read_to_end(*log, {name, partition}, 0, [&](const LogRecord& record) {
        const std::string_view key = record.key.value_or("");
        commit_count += key.contains(source_id) && key.contains(topic("in")) ? 1 : 0;
      });
    }
    return commit_count;
  }

  std::string source_id = id + "-old";
};

boost::test_tools::assertion_result uses_kafka(boost::unit_test::test_unit_id /*test*/) {
  const char* name = std::getenv("MILLRACE_TEST_LOG");
  return name != nullptr && std::string_view{name} == "kafka";
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(dry_runs, DryRunFixture)

BOOST_AUTO_TEST_CASE(a_take_over_commits_no_offsets, *boost::unit_test::precondition(uses_kafka)) {
  add_source_record("-rows-changelog", "x=k", "x=v");
  const UnlistedMember member{broker, source_id};
  BOOST_TEST(mentions(error_of([&] { run_take_over(make_prefixed_table(), false); }), {"live members"}));
  member.leave_group();
  const int commit_count = count_offset_commits();
  BOOST_TEST(mentions(run_take_over(make_prefixed_table(), true), {"1 records", "Nothing was changed"}));
  BOOST_TEST(count_offset_commits() == commit_count);
  BOOST_TEST(said("group.protocol=streams") == 1U);
  BOOST_TEST(mentions(run_take_over(make_prefixed_table(), false), {"Taken over"}));
}

BOOST_AUTO_TEST_CASE(no_command_is_sent_to_a_registered_node) {
  const auto node = start(tally(id), "a");
  node->wait_until_idle();
  add_source_record("-tallies-changelog", "k", "12345678");
  const Result reset = order("reset", {"--dry-run"});
  BOOST_TEST(reset.code == 0);
  BOOST_TEST(mentions(reset.err, {"registered nodes: a"}));
  BOOST_TEST(mentions(error_of([&] { run_take_over(tally(id), true); }), {"has state of its own"}));
  const TopicPartition commands{topic("millrace-control"), 2};
  BOOST_TEST(log->ends({&commands, 1}, End::written).at(0) == 0);
}

BOOST_AUTO_TEST_CASE(the_embedded_log_is_neither_migrated_nor_created) {
  const std::filesystem::path data_directory = folder / "data";
  std::filesystem::create_directory(data_directory);
  Settings chosen = settings();
  chosen.bootstrap_servers.clear();
  chosen.data_dir = data_directory;
  const auto take_over = [&] {
    detail::take_over(tally(id).graph(), chosen, {.from = "x", .dry_run = true});
  };
  BOOST_CHECK_THROW(take_over(), SetupError);
  const std::filesystem::path file = data_directory / "log.sqlite";
  BOOST_TEST(!std::filesystem::exists(file));

  std::filesystem::copy(VERSION_1_LOG, file, std::filesystem::copy_options::overwrite_existing);
  BOOST_TEST(mentions(error_of(take_over), {"no offsets"}));
  for (const char* command : {"reset", "replay"}) {
    const Result result =
        finish(*begin_millrace({command, "shop", "--dry-run", "--data-dir", data_directory}));
    BOOST_TEST(result.code == 0);
    BOOST_TEST(mentions(result.out, {"words"}));
  }
  BOOST_CHECK(contents(file) == contents(VERSION_1_LOG));
}

BOOST_AUTO_TEST_CASE(each_row_is_read_with_the_stores_serdes) {
  add_source_record("-rows-changelog", "x=a", "invalid");
  BOOST_TEST(mentions(error_of([&] { run_take_over(make_prefixed_table(), true); }),
                      {"offset 0", "value", "the prefix is missing"}));
}

BOOST_AUTO_TEST_CASE(each_repartition_record_is_read_with_its_serdes) {
  add_source_record("-rows-changelog", "x=a", "x=valid");
  add_source_record("-shuffle-repartition", "invalid", "x=valid");
  BOOST_TEST(mentions(error_of([&] { run_take_over(make_prefixed_table(), true); }),
                      {"offset 0", "shuffle-repartition", "key", "the prefix is missing"}));
}

BOOST_AUTO_TEST_CASE(an_imported_key_gets_the_bytes_that_lookups_use) {
  add_source_record("-rows-changelog", "X=k", "x=old");
  run_take_over(make_prefixed_table(), false);
  produce("in", {{"x=k", "x=+new"}});
  const auto node = start(make_prefixed_table(), "a");
  node->wait_until_idle();
  BOOST_TEST((node->store<std::string, std::string>("rows").get("k").value_or("") == "old+new"));
}

BOOST_AUTO_TEST_CASE(a_reset_reports_a_table_whose_oldest_rows_have_expired) {
  create("other", 1);
  produce("other", numbered(0, 5));
  run(tally(id, {.reads_table = true}));
  log->trim(std::array{PartitionOffset{{topic("other"), 0}, 3}});
  BOOST_TEST(mentions(order("reset", {"--dry-run"}).err, {topic("other"), "starts at offset 3"}));
}

BOOST_AUTO_TEST_SUITE_END()
