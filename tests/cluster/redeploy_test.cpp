#include "tests/cluster/checks.hpp"

using namespace millrace;
using namespace rig;
using std::string;

namespace {

struct Deployed : Rig {
  Deployed() { create("in"); }

  /// Runs a version over ten more records, and returns the sum of a store's counts.
  std::int64_t run(const Variant& variant, const std::vector<string>& drop = {},
                   const string& store = "tallies") {
    Settings dropping = settings();
    dropping.drop_state = drop;
    Node node{tally(id, variant), dropping};
    node.start();
    produce("in", numbered(written, written + 10));
    written += 10;
    node.wait_until_idle();
    return store.empty() ? 0 : total(node, store);
  }

  string refusal(const Variant& variant) {
    return error_of([&] { Node{tally(id, variant), settings()}.start(); });
  }

  void remove(const string& name) const {
    const string full = topic(name);
    log->remove({&full, 1});
  }

  int written = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(redeploy, Deployed)

BOOST_AUTO_TEST_CASE(steps_and_stateful_branches_may_be_added) {
  BOOST_TEST(run({}) == 10);
  BOOST_TEST(run({.extra_filter = true}) == 20);
  BOOST_TEST(run({.by_value = true}, {}, "by-value") == 10);
  BOOST_TEST(run({.by_value = true}) == 40);
  BOOST_TEST((read("out") == sorted(numbered(0, 40))));
}

BOOST_AUTO_TEST_CASE(state_is_not_orphaned) {
  run({.by_value = true});
  BOOST_TEST(mentions(refusal({}),
                      {"store 'by-value' is no longer", "repartition 'by-value'", "--drop-state by-value"}));
  BOOST_TEST(run({.by_value = true}, {"by-value"}, "by-value") == 20);
  BOOST_TEST(run({}, {"by-value"}) == 30);
  BOOST_TEST(run({.by_value = true}, {}, "by-value") == 10);
}

BOOST_AUTO_TEST_CASE(state_is_not_misread) {
  run({});
  BOOST_TEST(
      mentions(refusal({.last_value = true}), {"'tallies'", "int64", "reduce", "--drop-state tallies"}));
  run({.last_value = true}, {"tallies"}, "");
  BOOST_TEST(run({}, {"tallies"}) == 10);
}

BOOST_AUTO_TEST_CASE(a_changed_partition_count_needs_a_reset) {
  run({});
  remove("in");
  create("in", 3);
  BOOST_TEST(mentions(refusal({}), {topic("in"), "had 2 partitions and now has 3", "--reset"}));
  reset_application(tally(id), settings());
  BOOST_TEST(run({}) == 10);
}

BOOST_AUTO_TEST_CASE(a_new_copy_of_a_table_must_be_whole) {
  create("other");
  produce("other", {{"k0", "north"}});
  run({.reads_table = true});
  const Variant joining{.reads_table = true, .joins = true};
  BOOST_TEST(mentions(refusal(joining), {"new store", topic("other"), "--reset"}));
  reset_application(tally(id), settings());
  BOOST_TEST(run(joining) == 20);
  BOOST_TEST((read("joined") == Pairs{{"k0", "north v0"}, {"k0", "north v10"}}));
}

BOOST_AUTO_TEST_CASE(lost_topics_are_not_read_as_empty) {
  run({});
  remove("millrace-tallies-changelog");
  BOOST_TEST(mentions(refusal({}), {"'tallies' is lost", "was deleted"}));
  const TopicSpec again{topic("millrace-tallies-changelog"), 2, Cleanup::compact};
  log->create({&again, 1});
  BOOST_TEST(mentions(refusal({}), {"'tallies' is lost", "made again"}));
  BOOST_TEST(run({}, {"tallies"}) == 10);

  remove("millrace-positions");
  const string error = refusal({});
  BOOST_TEST(mentions(error, {"input positions is lost", "--reset"}));
  BOOST_TEST(!contains(error, "--drop-state"));
}

BOOST_AUTO_TEST_SUITE_END()
