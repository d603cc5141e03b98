#pragma once

#include <map>
#include <set>
#include <string>

#include "tests/simulation/world/world.hpp"

namespace simulation {

/// Rages over a world until `calm`: it strikes nodes, and checks their answers to queries. For as long as it
/// lives, it starts a node for each that ends.
class Storm {
 public:
  Storm(World& world, std::size_t nodes);
  Storm(const Storm&) = delete;
  Storm& operator=(const Storm&) = delete;
  ~Storm();

  /// No further fault strikes. Those that last a while run their course, and all clocks are set to one time,
  /// past any that they have shown.
  void calm();

 private:
  struct Restart {
    std::string machine;
    DiskImage disk;
  };

  void step();
  void strike(Node& node);
  void plan_restart(const Node& node);
  /// What the next process finds on the disk.
  DiskImage remains_of(DiskImage disk);
  void ask(Node& node);

  World& world_;
  /// How many nodes there should be.
  std::size_t size_;
  std::multimap<Micros, Restart> restarts_;
  std::set<std::string> frozen_;
};

}  // namespace simulation
