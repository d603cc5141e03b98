#include <boost/test/unit_test.hpp>
#include <fstream>

#include "millrace/actors/scheduler.hpp"
#include "millrace/cluster/decider.hpp"
#include "millrace/cluster/timing.hpp"

namespace millrace::detail {
namespace {

/// A cluster whose coordinator runs on the machine "first", and whose one task belongs to the member "owner".
ControlState make_cluster_state(const std::string& owner_machine, bool has_store) {
  ControlState state;
  state.leader.mutable_node()->set_process("coordinator");
  state.leader.mutable_node()->set_machine("first");
  state.manifest.set_generation(1);
  wire::Manifest::Stage& stage = *state.manifest.add_stages();
  stage.set_name("stage");
  stage.set_tasks(1);
  if (has_store) stage.add_stores("store");
  wire::MemberEntry& owner = state.members["owner"];
  owner.set_id("owner");
  owner.set_generation(1);
  owner.mutable_node()->set_process("owner");
  owner.mutable_node()->set_address("owner:7000");
  owner.mutable_node()->set_machine(owner_machine);
  state.tasks["stage/0"].set_task("stage/0");
  state.tasks["stage/0"].set_owner("owner");
  return state;
}

/// Fences the owner at time 0, and returns the time at which it loses its task.
Micros measure_lease_wait(Decider& decider) {
  Micros now{0};
  BOOST_REQUIRE(decider.decide(now).fences == std::vector<std::string>{"owner"});
  decider.fenced("owner", now);
  for (decider.decide(now); decider.state().members.contains("owner"); decider.decide(now))
    now += timing::tick;
  return now;
}

Micros measure_wait_after_refusal(const std::string& owner_machine, bool has_store) {
  Decider decider{make_cluster_state(owner_machine, has_store), {}, Micros{0}};
  decider.gone("owner");
  return measure_lease_wait(decider);
}

Micros measure_wait_after_address_reuse(const std::string& new_machine) {
  Decider decider{make_cluster_state("second", true), {}, Micros{0}};
  wire::Report report;
  report.set_joining(true);
  report.set_sequence(1);
  report.mutable_member()->set_id("new");
  wire::NodeInfo& node = *report.mutable_member()->mutable_node();
  node.set_process("new");
  node.set_address("owner:7000");
  node.set_machine(new_machine);
  decider.hear(report, Micros{0});
  return measure_lease_wait(decider);
}

BOOST_AUTO_TEST_SUITE(lease)

BOOST_AUTO_TEST_CASE(a_refused_connection_skips_the_wait_only_on_one_machine_or_without_stores) {
  BOOST_TEST(measure_wait_after_refusal("second", true).count() == timing::lease.count());
  BOOST_TEST(measure_wait_after_refusal("first", true).count() == 0);
  BOOST_TEST(measure_wait_after_refusal("second", false).count() == 0);
}

BOOST_AUTO_TEST_CASE(a_reused_address_skips_the_wait_only_on_the_owners_machine) {
  BOOST_TEST(measure_wait_after_address_reuse("third").count() == timing::lease.count());
  BOOST_TEST(measure_wait_after_address_reuse("second").count() == 0);
}

// CTest also runs this in a time namespace that adds a day of suspension, where the system allows one.
BOOST_AUTO_TEST_CASE(the_lease_clock_includes_suspended_time) {
  const auto read_uptime_seconds = [] {
    double seconds = 0;
    std::ifstream{"/proc/uptime"} >> seconds;
    return seconds;
  };
  const Scheduler scheduler{Scheduler::Threads{1, "test"}};
  const double before = read_uptime_seconds();
  const double seconds = std::chrono::duration<double>{scheduler.steady_time()}.count();
  BOOST_TEST(seconds >= before - 1);
  BOOST_TEST(seconds <= read_uptime_seconds() + 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace millrace::detail
