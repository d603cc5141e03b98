#include <prometheus/text_serializer.h>

#include <algorithm>
#include <deque>

#include "millrace/app/monitor/pages.hpp"
#include "millrace/app/monitor/reading.hpp"
#include "millrace/app/monitor/users_metrics.hpp"

namespace millrace::detail {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

/// A metric is a counter if its name says so.
struct Family : MetricFamily {
  void add(auto value, Labels labels = {}) {
    ClientMetric& series = metric.emplace_back();
    series.label = std::move(labels);
    series.counter.value = series.gauge.value = static_cast<double>(value);
  }

  void set_histogram(const Durations& durations) {
    type = MetricType::Histogram;
    ClientMetric::Histogram& histogram =
        metric.emplace_back().histogram = {durations.count, durations.seconds, {}};
    std::uint64_t below = 0;
    for (std::size_t i = 0; i < Durations::bounds.size(); ++i)
      histogram.bucket.push_back({below += durations.buckets.at(i), Durations::bounds.at(i)});
  }
};

struct Page {
  Family& operator()(const std::string& name, const std::string& help) {
    return families.emplace_back(
        Family{{name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge, {}}});
  }

  std::deque<Family> families;
};

Labels labels_of(const TaskId& task) { return {{"stage", task.stage}, {"task", task.text()}}; }

void add_operators(Page& page, const Reading& reading, const Plan& plan) {
  std::vector<OperatorTotals> totals(plan.nodes.size());
  for (const auto& [id, task] : reading.tasks) {
    for (const OperatorTotals& part : task.operators) totals[part.node].add(part);
  }
  Family& in = page("millrace_operator_records_in_total", "Records that an operator has taken from others.");
  Family& out = page("millrace_operator_records_out_total", "Records that an operator has passed to others.");
  Family& time =
      page("millrace_operator_seconds_total", "An operator's time by state, summed over its tasks.");
  for (std::size_t node = 0; node < totals.size(); ++node) {
    const ClientMetric::Label stage{"stage", plan.stages[plan.nodes[node].stage].name};
    const ClientMetric::Label name{"operator", plan.nodes[node].name};
    in.add(totals[node].in, {stage, name});
    out.add(totals[node].out, {stage, name});
    time.add(totals[node].busy, {stage, name, {"state", "busy"}});
    time.add(totals[node].blocked, {stage, name, {"state", "blocked"}});
    time.add(totals[node].idle, {stage, name, {"state", "idle"}});
  }
}

void add_facts(Page& page, const TaskFacts& facts, const Plan& plan) {
  const wire::Figures& figures = facts.figures ? *facts.figures : wire::Figures::default_instance();
  Family& lag = page("millrace_lag", "Input offsets that a task has yet to commit.");
  for (const wire::Figures::Task& task : figures.tasks()) {
    if (task.has_lag()) lag.add(task.lag(), labels_of(parse_task(task.task())));
  }
  page("millrace_log_up", "1 unless the log fails to say where the inputs end.")
      .add(figures.log_error().empty());
  Family& restore =
      page("millrace_changelog_lag", "Changelog offsets that a restoring task or a standby has yet to read.");
  for (const auto& [task, offsets] : facts.restore_lag) restore.add(offsets, labels_of(task));
  Family& held = page("millrace_clock_held", "1 for a task whose clock waits for an upstream task.");
  for (const auto& [task, holder] : facts.clock_held_by) held.add(1, labels_of(task));
  page("millrace_task_failures_total", "Failures of this node's tasks.").add(facts.failures);

  // A counter must be seen at 0 for its first rise to show.
  Family& dropped =
      page("millrace_dropped_records_total", "Records that operators left out or made dead letters.");
  for (const PlannedNode& node : plan.nodes) {
    for (std::size_t reason = 0; reason < drop_reason_names.size(); ++reason) {
      const auto found = facts.dropped.find({node.name, static_cast<DropReason>(reason)});
      dropped.add(found == facts.dropped.end() ? 0 : found->second,
                  {{"operator", node.name}, {"reason", std::string{drop_reason_names.at(reason)}}});
    }
  }
}

void add_cluster(Page& page, const ControlState& state, const wire::NodeInfo& self) {
  page("millrace_cluster_nodes", "Nodes in the cluster.").add(state.members.size());
  page("millrace_cluster_paused", "1 while the application is paused.").add(state.paused);
  std::map<std::string, int> counts{{"assigned", 0}, {"waiting", 0}, {"halted", 0}};
  Family& halted = page("millrace_cluster_task_halted", "1 for each halted task.");
  for (const auto& [name, task] : state.tasks) {
    if (task.halted()) halted.add(1, labels_of(parse_task(name)));
    const char* const unless_halted = task.owner().empty() ? "waiting" : "assigned";
    ++counts[task.halted() ? "halted" : unless_halted];
  }
  Family& tasks = page("millrace_cluster_tasks", "The cluster's tasks by state.");
  for (const auto& [name, count] : counts) tasks.add(count, {{"state", name}});
  page("millrace_coordinator", "1 on the node that coordinates.")
      .add(state.leader.node().process() == self.process());
}

}  // namespace

std::string metrics_page(const Session& session, const std::string& application) {
  Page page;
  add_cluster(page, session.client.state(), session.self);
  const Reading reading{*session.board, *session.plan};
  page("millrace_running_tasks", "Tasks that run on this node.")
      .add(std::ranges::count_if(reading.tasks, [](const auto& task) { return task.second.runs_here; }));
  add_operators(page, reading, *session.plan);
  session.board->with([&](const TaskFacts& facts) { add_facts(page, facts, *session.plan); });
  page("millrace_latency_seconds", "From reading an epoch's first record to its commit.")
      .set_histogram(reading.latencies);
  page("millrace_transaction_seconds", "How long the log took to commit.")
      .set_histogram(reading.transactions);
  page("process_cpu_seconds_total", "The process's CPU time.").add(reading.cpu_seconds);
  page("process_resident_memory_bytes", "The process's resident memory.").add(reading.memory_bytes);

  std::vector<MetricFamily> families = collect_users_metrics();
  for (Family& family : page.families) {
    for (ClientMetric& series : family.metric)
      series.label.insert(series.label.begin(), {"application", application});
    if (!family.metric.empty()) families.push_back(std::move(family));
  }
  return prometheus::TextSerializer{}.Serialize(families);
}

}  // namespace millrace::detail
