#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "millrace/cluster/control_topic.hpp"
#include "millrace/cluster/decider.hpp"
#include "millrace/cluster/node_context.hpp"
#include "millrace/cluster/timing.hpp"

namespace millrace::detail {

/// One bid to coordinate: the Decider's I/O. It takes the fixed transactional id, which fences its
/// predecessor, and commits its own name. Once its node has read that far it has every earlier decision, and
/// leads until a commit fails.
class Coordinator final : public Actor {
 public:
  /// `dead` are members known to have ended, which are fenced while the id is being taken. `deposed` is
  /// called, from any thread, once it will commit nothing more.
  Coordinator(std::shared_ptr<const NodeContext> context, std::uint64_t bid, std::vector<std::string> dead,
              std::function<void(Mishap)> deposed);

  void on_start() override;
  void on_exception(const std::string& what) override;

  /// `state` ends with this bid's own record.
  void lead(ControlState state, const std::vector<std::string>& silent);

  void hear(const wire::Report& report);
  void gone(const std::string& member);

  /// Leaves the place vacant, so that a deputy need not wait for silence.
  void resign();

 private:
  void tell(std::function<void()> event);
  void tick();
  void step();
  void commit(const std::vector<ControlRecord>& records, std::function<void()> then);
  void fence(const std::string& id);
  ActorRef<ControlTail> read(const TopicPartition& partition);
  void depose(const Mishap& mishap);
  Micros now() { return clock_.read(scheduler().steady_time()); }

  std::shared_ptr<const NodeContext> context_;
  ControlTopic topic_;
  wire::Leader leader_;
  std::vector<std::string> dead_;
  std::function<void(Mishap)> deposed_;

  std::optional<Strand> strand_;
  AwakeClock clock_;
  std::shared_ptr<Writer> writer_;
  ActorRef<ControlTail> reports_;
  ActorRef<ControlTail> commands_;
  std::optional<Decider> decider_;
  /// What happened before there was a decider to tell.
  std::vector<std::function<void()>> early_events_;
  std::set<std::string> fencing_;
  std::optional<Micros> last_commit_;
  std::optional<Micros> alarm_;
  bool committing_ = false;
  bool resigning_ = false;
};

}  // namespace millrace::detail
