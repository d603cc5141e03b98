#pragma once

#include <memory>
#include <set>
#include <string>

#include "millrace/cluster/member.hpp"
#include "tests/simulation/world/faulty_disk.hpp"
#include "tests/simulation/world/faulty_log.hpp"

namespace simulation {

class World;

/// One process, with the real Member, coordinator and tasks on one stepped scheduler.
class Node final : public millrace::detail::Network {
 public:
  /// The machine's name is also the node's address.
  Node(World& home, std::string process, std::string on_machine, DiskImage image);
  ~Node() override;

  /// Lets one actor handle one message. False if none can.
  bool run_one();
  void advance(Micros span);

  /// Asks chance, and notes the fault in the trace. Nothing strikes a node that has ended.
  bool suffers(const Fault& fault, std::uint64_t weight = 1);
  /// From here on it touches neither log, disk nor network, even if it is in the middle of a message.
  /// Connections to it are refused, unless its machine is lost too.
  void end(bool with_machine = false);
  /// For up to 10 s. Its readers may take a while longer to recover.
  void freeze();
  /// The calling actor waits this long, and then until the node thaws. All others run meanwhile, further up
  /// the stack, so `may_block` bounds how many wait at once.
  void block(Micros span);
  [[nodiscard]] bool may_block() const;

  [[nodiscard]] bool has_ended() const { return ended_; }
  [[nodiscard]] bool is_in_message() const { return messages_in_hand_ > 0; }
  [[nodiscard]] bool is_frozen() const;
  [[nodiscard]] bool reaches_log() const;

  [[nodiscard]] std::string address() const override { return machine; }
  [[nodiscard]] bool is_loopback() const override { return true; }
  void subscribe(Events given) override { events = std::move(given); }
  void send(const std::string& to, std::string bytes) override;

  World& world;
  std::string name;
  std::string machine;
  /// Until then it runs nothing, hears no node, does not reach the log, can't write to its disk, or has a
  /// function that always throws.
  Micros frozen_until{0};
  Micros isolated_until{0};
  Micros cut_until{0};
  Micros full_until{0};
  Micros throwing_until{0};
  /// Until then its readers get nothing, except those that block.
  Micros deaf_until{0};
  /// Its readers of this topic get nothing.
  std::string stalled_topic;
  std::size_t records_processed = 0;
  /// The machines that it has sent to, and so is connected with.
  std::set<std::string> contacts;
  Events events;
  FaultyLog log;
  std::shared_ptr<FaultyDisk> disk;
  std::shared_ptr<millrace::detail::NodeContext> context = std::make_shared<millrace::detail::NodeContext>();
  millrace::detail::Scheduler scheduler;
  millrace::detail::ActorRef<millrace::detail::Member> member;

 private:
  bool ended_ = false;
  int messages_in_hand_ = 0;
};

}  // namespace simulation
