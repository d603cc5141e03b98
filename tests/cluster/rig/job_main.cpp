// usage: cluster-job tally|words|campaign|halves ID [FLAG...]
// Runs one of the tests' topologies. The values "throw", "abort" and "overflow" do as they say.
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "millrace/app/run.hpp"
#include "tests/cluster/rig/campaign_job.hpp"
#include "tests/cluster/rig/jobs.hpp"

namespace {

// It reads its own frame after the call, so that the compiler can't make a loop of it.
int recurse(int depth) {
  const volatile int kept = depth;
  return depth < 0 ? 0 : recurse(kept + 1) + kept;
}

void misbehave(const std::string& value) {
  if (value == "throw") throw std::runtime_error{"asked to throw"};
  if (value == "abort") std::abort();
  if (value == "overflow") recurse(0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  // The overflow is meant, so no sanitizer should report it.
  std::signal(SIGSEGV, SIG_DFL);
  const std::string job = argv[1];
  const std::string id = argv[2];
  if (job == "campaign") return millrace::run(rig::make_campaign_topology(id), argc - 2, argv + 2);
  const millrace::Topology topology = job == "tally"   ? rig::tally(id, {.hook = misbehave})
                                      : job == "words" ? rig::words_and_regions(id, misbehave)
                                                       : rig::halves(id);
  return millrace::run(topology, argc - 2, argv + 2);
}
