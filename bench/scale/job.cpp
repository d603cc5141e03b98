// The jobs whose shape varies, written as a user would write them. README.md describes each.
#include <cstdint>
#include <iostream>
#include <millrace/millrace.hpp>
#include <ranges>

#include "../application_id.hpp"
#include "scramble.hpp"

namespace {

using namespace std::chrono_literals;

using Text = millrace::Stream<std::string, std::string>;

Text chain(const Text& in, int operators, int rounds) {
  if (operators == 0) return in;
  return chain(in, operators - 1, rounds).map_values([rounds](std::string value) {
    return scale::scramble(std::move(value), rounds);
  });
}

Text explode(const Text& in, int count) {
  return in.flat_map_values([count](const std::string& value) {
    return std::views::iota(0, count) |
           std::views::transform([value](int number) { return value + std::to_string(number); });
  });
}

Text regroup(const Text& in) {
  return in.group_by([](const std::string& key, const std::string& /*value*/) { return key; })
      .windowed_by(millrace::TumblingWindows{.size = 1h, .grace = 1min})
      .count()
      .to_stream()
      .map([](const auto& window, std::int64_t count) {
        return std::pair{window.key, std::to_string(count) + " "};
      });
}

Text job(const Text& in, std::string_view name, int size, int rounds) {
  if (name == "chain") return chain(in, size, rounds);
  if (name == "explode") return explode(in, size);
  if (name == "regroup") return regroup(in);
  throw std::invalid_argument("no job is named " + std::string{name});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string id = application_id(argc, argv);
  if (argc < 6 || id.empty()) {
    std::cerr << "usage: millrace-scale-job JOB SIZE ROUNDS --application-id ID [OPTION...]\n";
    return 2;
  }
  millrace::Topology topology{id};
  job(topology.stream<std::string, std::string>(id + "-in"), argv[1], std::stoi(argv[2]), std::stoi(argv[3]))
      .to(id + "-out");
  return millrace::run(topology, argc - 3, argv + 3);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
