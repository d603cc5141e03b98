// Runs one query on the topics that the referee made.
#include <iostream>
#include <map>
#include <string_view>

#include "../application_id.hpp"
#include "queries.hpp"

int main(int argc, char** argv) try {
  using namespace nexmark;
  const std::map<std::string_view, void (*)(const Events&, const std::string&)> queries{
      {"q0", pass_through},      {"q1", currency_conversion}, {"q2", selection},       {"q3", local_items},
      {"q4", category_averages}, {"q5", hot_items},           {"q6", seller_averages}, {"q7", highest_bids},
      {"q8", new_sellers},       {"q11", bidder_sessions}};

  const std::string id = application_id(argc, argv);
  if (id.empty() || !queries.contains(argv[1])) {
    std::cerr << "usage: millrace-nexmark q0|...|q8|q11 --application-id ID [OPTION...]\n";
    return 2;
  }

  millrace::Topology topology{id};
  queries.at(argv[1])(topology.stream<Id, Event>(id + "-in"), id + "-out");
  return millrace::run(topology, argc - 1, argv + 1);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
