#include "millrace/app/monitor/reading.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

#include "millrace/actors/meter.hpp"

namespace millrace::detail {
namespace {

std::uint64_t resident_bytes() {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::ifstream{"/proc/self/statm"} >> mapped >> resident;
  return resident * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

Reading::Task read_task(const Stage& stage, const std::vector<std::shared_ptr<Meter>>& meters) {
  Reading::Task task;
  for (std::size_t actor = 0; actor < meters.size(); ++actor) {
    const Meter::Times times = meters[actor]->times();
    const auto seconds = [&](Activity activity) {
      return std::chrono::duration<double>{times.spent.at(static_cast<std::size_t>(activity))}.count();
    };
    task.runs_here |= times.present != Activity::stopped;
    for (std::size_t index = 0; const Meter::Records& records : meters[actor]->records) {
      task.operators.push_back({stage.actors[actor][index++], static_cast<double>(records.in.read()),
                                static_cast<double>(records.out.read()), seconds(Activity::busy),
                                seconds(Activity::blocked), seconds(Activity::idle)});
    }
  }
  return task;
}

}  // namespace

void OperatorTotals::add(const OperatorTotals& other, double sign) {
  for (const auto total : {&OperatorTotals::in, &OperatorTotals::out, &OperatorTotals::busy,
                           &OperatorTotals::blocked, &OperatorTotals::idle})
    this->*total += sign * other.*total;
}

Reading::Reading(TaskBoard& board, const Plan& plan)
    : cpu_seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC), memory_bytes(resident_bytes()) {
  const auto meters = board.with([&](const TaskFacts& facts) {
    latencies = facts.latencies;
    transactions = facts.transactions;
    return facts.meters;
  });
  for (const auto& [task, own] : meters)
    tasks.emplace_hint(tasks.end(), task,
                       read_task(*std::ranges::find(plan.stages, task.stage, &Stage::name), own));
}

}  // namespace millrace::detail
