#include "tests/simulation/world/node.hpp"

#include <stdexcept>

#include "tests/simulation/world/world.hpp"

namespace simulation {

using namespace millrace;
using namespace millrace::detail;
using namespace std::chrono_literals;

Node::Node(World& home, std::string process, std::string on_machine, DiskImage image)
    : world(home),
      name(std::move(process)),
      machine(std::move(on_machine)),
      log(*this, home.ledger),
      disk(std::make_shared<FaultyDisk>(*this, std::move(image))),
      scheduler(Scheduler::Manual{.seed = 1 + home.chaos.below(UINT32_MAX), .wall_time = home.wall_time()}) {
  const Setup& setup = world.setup;
  Environment& environment = context->environment;
  environment.log = &log;
  environment.schedulers = {&scheduler, &scheduler, &scheduler};
  environment.disk = disk;
  environment.memory = open_memory_backend();
  environment.tuning = {.memory = {setup.memory}, .commit_gap = 2ms, .tick_records = setup.tick_records};
  environment.board = std::make_shared<TaskBoard>();
  environment.diagnostics = [this](Severity /*severity*/, std::string_view line) {
    if (!ended_) world.trace.say(name + ": " + std::string{line});
  };
  context->network = this;
  context->errands = &scheduler;
  context->nonce = name;
  context->policy.standbys = setup.standbys;
  context->self.set_process(name);
  context->self.set_name(name);
  context->self.set_address(machine);
  context->self.set_loopback(true);
  const auto on_record = [this] {
    ++records_processed;
    if (world.now() < throwing_until || suffers(faults::function_throws))
      throw std::runtime_error{"a function has failed"};
  };
  context->intent = {plan_of(*setup.job, on_record, setup.keep_every_update), application};
  member = scheduler.spawn<Member>(context);
}

Node::~Node() {
  ended_ = true;
  scheduler.stop_actors();
}

bool Node::run_one() {
  if (ended_ || is_frozen()) return false;
  ++messages_in_hand_;
  const bool ran = scheduler.run_one();
  --messages_in_hand_;
  if (!ran) return false;
  world.trace.mix(name);
  if (suffers(faults::crash)) end();
  return true;
}

void Node::advance(Micros span) {
  if (ended_) return;
  scheduler.advance(span);
  log.step();
  const Notices notices = context->notices->read();
  if (!notices.finished) return;
  end();
  try {
    if (notices.failure) std::rethrow_exception(notices.failure);
  } catch (const std::exception& error) {
    world.trace.fail(name + " has stopped: " + error.what());
  }
}

bool Node::suffers(const Fault& fault, std::uint64_t weight) {
  if (ended_ || !world.chaos.strikes(fault, weight)) return false;
  world.trace.say(name + " ! " + std::string{fault.name});
  return true;
}

void Node::end(bool with_machine) {
  if (std::exchange(ended_, true)) return;
  world.trace.say(name + " ends");
  world.wires.disconnect(machine, with_machine);
  if (world.on_end) world.on_end(*this);
}

void Node::freeze() {
  frozen_until = std::max(frozen_until, world.now() + world.chaos.up_to(10s));
  if (world.chaos.one_in(2)) deaf_until = frozen_until + world.chaos.up_to(1s);
}

void Node::block(Micros span) {
  ++world.blocked_calls;
  for (const Micros until = world.now() + span; !ended_ && (world.now() < until || is_frozen());)
    world.step();
  --world.blocked_calls;
}

bool Node::may_block() const { return world.blocked_calls < 3; }

bool Node::is_frozen() const { return world.now() < frozen_until; }

bool Node::reaches_log() const { return !ended_ && world.now() >= cut_until; }

void Node::send(const std::string& to, std::string bytes) {
  if (ended_) return;
  contacts.insert(to);
  world.wires.send(*this, to, std::move(bytes));
}

}  // namespace simulation
