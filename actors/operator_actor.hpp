#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "millrace/actors/actor.hpp"
#include "millrace/actors/runner.hpp"

namespace millrace::detail {

struct InputWiring {
  std::shared_ptr<Channel> channel;
  Port port;
  /// A fork lies upstream, so this input may be silent only because another path is out of credit.
  bool follows_fork = false;
};

/// The actor of one operator on one partition. It hands over its inputs' records in the order in which
/// depth-first processing would, whatever the order in which their batches arrive.
class OperatorActor final : public Actor {
 public:
  OperatorActor(ActorWiring wiring, std::vector<InputWiring> inputs);

  void on_start() override;
  void on_exception(const std::string& what) override;

  void receive(std::size_t input, std::unique_ptr<Batch> batch);

  /// Works until it needs more input or more credit.
  void run();

  [[nodiscard]] const Runner& runner() const { return runner_; }

 private:
  struct Input : InputWiring {
    std::deque<std::unique_ptr<Batch>> batches{};
    std::size_t next = 0;
    bool ended_tick = false;
    /// Of this tick's batches that came without credit, since it was last empty.
    std::size_t lifted_bytes = 0;

    [[nodiscard]] const Trace& head() const { return *batches.front()->stamp(next).trace; }
    /// The last record that has come in this tick. There must be one.
    [[nodiscard]] const Trace& newest() const;
    void drop_finished_batches();
  };

  void wake();
  void process_inputs();
  bool step();
  bool finish_tick();
  void lift_credit();

  // Outlives the operators, which may point into its batches until they are destroyed.
  std::deque<Input> inputs_;
  Runner runner_;
  bool failed_ = false;
};

}  // namespace millrace::detail
