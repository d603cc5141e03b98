#include "tests/simulation/world/wires.hpp"

#include "tests/simulation/world/world.hpp"

namespace simulation {

using namespace std::chrono_literals;

void Wires::send(const Node& from, const std::string& to, std::string bytes) {
  Chaos& chaos = world_.chaos;
  const Micros now = world_.now();
  bytes_sent += bytes.size();
  world_.trace.mix(bytes);
  if (now < from.isolated_until || now < cuts[{from.machine, to}] || chaos.strikes(faults::packet_lost))
    return;
  const Micros longest = chaos.strikes(faults::packet_delayed) ? 8s : 20ms;
  packets_.emplace(now + chaos.up_to(longest), Packet{from.machine, to, std::move(bytes)});
}

void Wires::disconnect(const std::string& machine, bool silently) {
  if (silently) return static_cast<void>(refusing_.erase(machine));
  refusing_.insert(machine);
  for (const Node* other : world_.living()) {
    if (other->contacts.contains(machine)) send(*other, machine, {});
  }
}

void Wires::step() {
  while (!packets_.empty() && packets_.begin()->first <= world_.now()) {
    Packet packet = std::move(packets_.extract(packets_.begin()).mapped());
    if (const Node* receiver = world_.node_on(packet.to)) {
      if (receiver->events.received && world_.now() >= receiver->isolated_until)
        receiver->events.received(std::move(packet.bytes));
    } else if (const Node* sender = world_.node_on(packet.from)) {
      if (sender->events.refused && refusing_.contains(packet.to)) sender->events.refused(packet.to, true);
    }
  }
}

}  // namespace simulation
