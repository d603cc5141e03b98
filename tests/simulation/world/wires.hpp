#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "tests/simulation/world/trace.hpp"

namespace simulation {

class Node;
class World;

/// The network between machines. Packets may be lost, and overtake each other.
class Wires {
 public:
  explicit Wires(World& world) : world_(world) {}

  void send(const Node& from, const std::string& to, std::string bytes);
  /// The machine's process has ended. Unless the machine is silent, those who were connected notice.
  void disconnect(const std::string& machine, bool silently);
  /// Delivers the packets that are due.
  void step();

  /// Until when nothing gets from the first machine to the second.
  std::map<std::pair<std::string, std::string>, Micros> cuts;
  std::size_t bytes_sent = 0;

 private:
  struct Packet {
    std::string from;
    std::string to;
    std::string bytes;
  };

  World& world_;
  std::multimap<Micros, Packet> packets_;
  /// The machines that refuse a connection while they have no process.
  std::set<std::string> refusing_;
};

}  // namespace simulation
