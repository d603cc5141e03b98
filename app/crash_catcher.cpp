#include "millrace/app/crash_catcher.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "millrace/cluster/member.hpp"
#include "millrace/runtime/task/source_actor.hpp"

namespace millrace::detail {
namespace {

constexpr std::array crash_signals{SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
// The crashed thread may hold a lock that the report needs.
constexpr int patience_ms = 3000;
constexpr int nap_ms = 5;

std::atomic<bool> installed = false;
std::array<struct sigaction, NSIG> earlier_actions{};
sem_t crashed;
std::atomic<const Actor*> culprit = nullptr;
std::atomic<int> cause = 0;
std::atomic<bool> reported = false;

// The crashed thread stands still here, so its actor can be read, while the node's other threads report it.
void on_crash(int number) {
  if (const Actor* actor = acting_actor()) {
    if (int none = 0; cause.compare_exchange_strong(none, number)) {
      culprit = actor;
      sem_post(&crashed);
    }
    for (int waited = 0; waited < patience_ms && !reported; waited += nap_ms) poll(nullptr, 0, nap_ms);
  }
  sigaction(number, &earlier_actions[number], nullptr);
  raise(number);
}

const Runner* runner_of(const Actor* actor) {
  if (const auto* step = dynamic_cast<const OperatorActor*>(actor)) return &step->runner();
  if (const auto* source = dynamic_cast<const SourceActor*>(actor)) return source->runner();
  return nullptr;
}

/// False if no operator is to blame.
bool report(const NodeContext& context, const ActorRef<Member>& member) {
  const Runner* runner = runner_of(culprit);
  if (runner == nullptr) return false;
  const OperatorFailure failure =
      runner->failure(fmt::format("it crashed the process with SIG{}", sigabbrev_np(cause)));
  const Plan& plan = *context.intent.plan;
  const auto node = std::ranges::find(plan.nodes, failure.operator_name, &NodeSpec::name);
  if (node == plan.nodes.end()) return false;
  const TaskId task{plan.stages[node->stage].name, runner->task().partition};
  const TaskFailure blame = task_failure(failure, runner->task());
  context.say(Severity::error, fmt::format("task {}: {}", task.text(), blame.text()));
  member.send(&Member::blame, task, blame, std::function<void()>{[] { reported = true; }});
  return true;
}

}  // namespace

CrashCatcher::CrashCatcher(std::shared_ptr<const NodeContext> context, ActorRef<Member> member) {
  if (installed.exchange(true)) throw SetupError{"only one node in a process may catch crashes"};
  sem_init(&crashed, 0, 0);
  reporter_ = std::thread{[context = std::move(context), member = std::move(member)] {
    while (sem_wait(&crashed) != 0) {
    }
    if (culprit != nullptr && !report(*context, member)) reported = true;
  }};
  struct sigaction action{};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK;
  for (const int number : crash_signals) sigaction(number, &action, &earlier_actions[number]);
}

CrashCatcher::~CrashCatcher() {
  for (const int number : crash_signals) sigaction(number, &earlier_actions[number], nullptr);
  sem_post(&crashed);
  reporter_.join();
  sem_destroy(&crashed);
  installed = false;
}

}  // namespace millrace::detail
