// usage: cluster-campaign CAMPAIGN MEGABYTES COMMAND...
// bench/cluster/run describes the campaigns, and prepares what they need.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "bench/cluster/fleet.hpp"
#include "bench/cluster/probes.hpp"
#include "millrace/cluster/certificates.hpp"

namespace campaign {
namespace {

using namespace std::chrono_literals;

constexpr std::int32_t partitions = 12;

struct Campaign {
  Campaign(std::size_t size, const std::function<Words(const rig::Rig&, int)>& command)
      : megabytes(size), fleet(rig, [this, command](int node) { return command(rig, node); }) {}

  void begin(int nodes, std::chrono::seconds settling) {
    for (int node = 0; node < nodes; ++node) fleet.start(node);
    probes.longest_waits();
    std::this_thread::sleep_for(settling);
    probes.add_state(megabytes);
    std::this_thread::sleep_for(settling + 1s * megabytes / 100);
    probes.longest_waits();
    std::this_thread::sleep_for(3s);
    report("undisturbed");
  }

  void report(const std::string& event) {
    std::this_thread::sleep_for(1s);
    fmt::print("{:<44} longest wait {:>6} ms\n", event, std::ranges::max(probes.longest_waits()));
  }

  void resize(const std::string& event, std::size_t members, const std::function<void()>& change) {
    const auto before = fleet.decisions().tasks;
    const auto began = std::chrono::steady_clock::now();
    change();
    fleet.await_members(members);
    const auto took = (std::chrono::steady_clock::now() - began) / 1ms;
    std::this_thread::sleep_for(1s);
    const auto waits = probes.longest_waits();
    std::uint64_t moves = 0;
    std::array<std::int64_t, 2> longest{};
    for (const auto& [name, task] : fleet.decisions().tasks) {
      const std::uint64_t grants = task.grant() - before.at(name).grant();
      moves += grants;
      std::int64_t& kind = longest.at(grants > 0 ? 1 : 0);
      kind = std::max(kind, waits.at(millrace::detail::parse_task(name).partition));
    }
    fmt::print(
        "{:<14} {:>2} moves in {:>6} ms; longest wait {:>4} ms in a moved task, {:>4} ms in the others\n",
        event, moves, took, longest[1], longest[0]);
    std::this_thread::sleep_for(1s + 1s * megabytes / 100);
    probes.longest_waits();
  }

  /// Strikes the coordinator or another node, and expects it back once the fault is mended.
  void suffer(const std::string& fault, bool coordinator, const std::function<void(int)>& strike,
              const std::function<void(int)>& mend) {
    const int victim = (fleet.coordinator() + (coordinator ? 0 : 1)) % 3;
    const std::string who = coordinator ? "coordinator" : "member";
    strike(victim);
    std::this_thread::sleep_for(fault == "killed" ? 2s : 10s);
    report(fmt::format("{} {}", who, fault));
    mend(victim);
    std::this_thread::sleep_for(1s);
    fleet.await_members(3);
    std::this_thread::sleep_for(1s + 1s * megabytes / 100);
    report("  and back");
  }

  std::size_t megabytes;
  rig::Rig rig;
  Probes probes{rig, partitions};
  Fleet fleet;
};

void scale(Campaign& run) {
  Fleet& fleet = run.fleet;
  run.begin(1, 1s);
  run.resize("1 to 3 nodes", 3, [&] { fleet.start(1), fleet.start(2); });
  run.resize("3 to 5 nodes", 5, [&] { fleet.start(3), fleet.start(4); });
  run.resize("5 to 2 nodes", 2, [&] {
    for (const int node : {0, 1, 2}) fleet[node].signal(SIGTERM);
  });
}

void failover(Campaign& run) {
  run.begin(3, 2s);
  for (const bool coordinator : {true, false})
    run.suffer(
        "killed", coordinator, [&](int node) { run.fleet.kill(node); },
        [&](int node) { run.fleet.start(node); });
}

/// For an engine whose nodes can only be watched from outside.
void failover_of_peer(Campaign& run) {
  run.begin(3, 15s);
  run.fleet.kill(0);
  run.report("first node killed");
}

void wipeout(Campaign& run) {
  run.begin(3, 2s);
  for (int node = 0; node < 3; ++node) run.fleet[node].signal(SIGKILL);
  for (int node = 0; node < 3; ++node) run.fleet.kill(node, true);
  for (int node = 0; node < 3; ++node) run.fleet.start(node);
  run.report("all killed, and started with empty disks");
  run.fleet.await_members(3);
}

void set_links(const rig::Rig& rig, const Words& networks, int node, bool up) {
  for (const std::string& network : networks) {
    Words command{"ip", "link", "set", fmt::format("{}{}", network, node)};
    for (const std::string& word : up ? Words{"master", network} : Words{"nomaster"}) command.push_back(word);
    if (rig::Process{command, rig.folder / "ip"}.wait() != 0) throw std::runtime_error{"can't change a link"};
  }
}

void cuts(Campaign& run) {
  millrace::detail::make_certificates(run.rig.folder / "tls");
  run.begin(3, 2s);
  const std::vector<std::pair<std::string, Words>> faults{{"cut off from the nodes", {"peers"}},
                                                          {"cut off from the broker", {"broker"}},
                                                          {"cut off from both", {"peers", "broker"}}};
  for (const bool coordinator : {true, false}) {
    run.suffer(
        "frozen", coordinator, [&](int node) { run.fleet[node].signal(SIGSTOP); },
        [&](int node) { run.fleet[node].signal(SIGCONT); });
    for (const auto& fault : faults) {
      run.suffer(
          fault.first, coordinator, [&](int node) { set_links(run.rig, fault.second, node, false); },
          [&](int node) { set_links(run.rig, fault.second, node, true); });
    }
  }
}

Words in_namespace(Words words, const rig::Rig& rig, int node) {
  words.insert(words.begin(), {"ip", "netns", "exec", fmt::format("node{}", node)});
  words.insert(words.end(), {"--listen", "0.0.0.0:7000", "--advertise", fmt::format("10.0.2.{}", node + 1),
                             "--tls-dir", rig.folder / "tls"});
  return words;
}

}  // namespace
}  // namespace campaign

int main(int argc, char** argv) try {
  using namespace campaign;
  const std::map<std::string, void (*)(Campaign&)> campaigns{{"scale", scale},
                                                             {"failover", failover},
                                                             {"peer-failover", failover_of_peer},
                                                             {"wipeout", wipeout},
                                                             {"cuts", cuts}};
  if (argc < 4 || !campaigns.contains(argv[1])) throw std::runtime_error{"see bench/cluster/run --help"};
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string name = argv[1];
  Words command{argv + 3, argv + argc};
  command.emplace_back("profiles");
  Campaign run{std::stoul(argv[2]), [&](const rig::Rig& rig, int node) {
                 return name == "cuts" ? in_namespace(command, rig, node) : command;
               }};
  fmt::print("{}, with {} MB of state in {} tasks\n", name, run.megabytes, partitions);
  campaigns.at(name)(run);
  run.probes.verify();
  fmt::print("the output was exact\n");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
