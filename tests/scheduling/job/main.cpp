// usage: blocking-job map_values|map_blocking ID [FLAG...]
// Copies ID-in to ID-out through this operator, whose function prints "called" and never returns.
#include <unistd.h>

#include <cstdio>
#include <string>

#include "millrace/millrace.hpp"

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string id = argv[2];
  const auto block_forever = [](const std::string& /*value*/) -> std::string {
    std::puts("called");
    std::fflush(stdout);
    while (true) pause();
  };
  millrace::Topology topology{id};
  const auto input = topology.stream<std::string, std::string>(id + "-in");
  if (std::string{argv[1]} == "map_blocking") {
    input.map_blocking(block_forever).to(id + "-out");
  } else {
    input.map_values(block_forever).to(id + "-out");
  }
  return millrace::run(topology, argc - 2, argv + 2);
}
