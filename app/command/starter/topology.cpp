#include "topology.hpp"

#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream text{line};
  return {std::istream_iterator<std::string>{text}, {}};
}

}  // namespace

millrace::Topology make_topology() {
  millrace::Topology topology{"@NAME@"};
  topology.stream<std::string, std::string>("lines")
      .flat_map_values(words_of)
      .group_by([](const std::string& word) { return word; })
      .count("counts")
      .to_stream()
      .to("word-counts");
  return topology;
}
