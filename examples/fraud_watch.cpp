// To change the threshold while it runs, write a number to the file `fraud-threshold`, or to the one that the
// variable FRAUD_THRESHOLD_FILE names.
#include "fraud_watch.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

int main(int argc, char** argv) {
  caf::actor_system_config config;
  config.set("scheduler.policy", caf::atom("sharing"));  // sleeps when idle, instead of polling
  caf::actor_system system{config};

  const millrace::ActorDirectory watchers;
  const char* const named_file = std::getenv("FRAUD_THRESHOLD_FILE");
  auto look_at_file = [&, known = 0.0]() mutable {
    double threshold = 0;
    if (!(std::ifstream{named_file != nullptr ? named_file : "fraud-threshold"} >> threshold)) return;
    if (std::exchange(known, threshold) == threshold) return;
    watchers.keep(SetThreshold{threshold});
    std::cerr << "the threshold is now " << threshold << '\n';
  };
  look_at_file();
  const std::jthread follower{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{100}))
      look_at_file();
  }};

  return millrace::run(fraud_watch_topology(system, watchers), argc, argv);
}
