// Times the coordinator's decisions for 200 nodes and 10,000 stateful tasks.
#include <fmt/format.h>

#include <chrono>

#include "millrace/cluster/decider.hpp"

using namespace millrace;
using namespace millrace::detail;

namespace {

constexpr int nodes = 200;
constexpr int tasks = 10'000;

wire::Report report_of(int node) {
  wire::Report report;
  report.set_sequence(1);
  report.set_joining(true);
  wire::MemberEntry& member = *report.mutable_member();
  member.set_id(fmt::format("writer-{}", node));
  member.set_generation(1);
  member.mutable_node()->set_process(member.id());
  member.mutable_node()->set_capacity(1 + node % 4);
  member.mutable_node()->set_rack(std::to_string(node % 3));
  return report;
}

void time_decision(Decider& decider, int stages, const std::string& event) {
  const auto began = std::chrono::steady_clock::now();
  const Decision decision = decider.decide(Micros{0});
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
  fmt::print("{:>4} stages, {:<16} {:>6.1f} ms, {:>5} records\n", stages, event, took.count(),
             decision.changes.size());
}

}  // namespace

int main() {
  for (const int stages : {10, 1000}) {
    ControlState state;
    state.manifest.set_generation(1);
    for (int number = 0; number < stages; ++number) {
      auto& stage = *state.manifest.add_stages();
      stage.set_name(fmt::format("stage-{}", number));
      stage.set_tasks(tasks / stages);
      stage.add_stores(stage.name());
    }
    Decider decider{state, {}, Micros{0}};
    for (int node = 0; node < nodes; ++node) decider.hear(report_of(node), Micros{0});
    time_decision(decider, stages, "all join:");
    decider.hear(report_of(nodes), Micros{0});
    time_decision(decider, stages, "one more joins:");
    decider.gone("writer-7");
    decider.fenced("writer-7", Micros{0});
    time_decision(decider, stages, "one dies:");
  }
}
