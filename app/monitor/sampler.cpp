#include "millrace/app/monitor/sampler.hpp"

#include <algorithm>

#include "millrace/app/safe_text.hpp"

namespace millrace::detail {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds period{2000};
// Under backlog a table sends its updates once a second, so a rate over one period would jump about.
constexpr std::size_t periods_per_rate = 3;
constexpr int history_points = 450;

bool reads_a_topic(const PlannedNode& node) {
  return node.role == Role::source || node.role == Role::repartition_source;
}

void add_incidents(const std::deque<Incident>& incidents, wire::Figures& figures) {
  for (const Incident& incident : incidents) {
    wire::Figures::Incident& added = *figures.add_incidents();
    added.set_time(incident.time);
    added.set_task(incident.task.text());
    *added.mutable_failure() = to_wire(incident.failure);
    added.set_dead_letter(incident.dead_letter);
  }
}

template <class Column>
void push(Column* column, typename Column::value_type value) {
  if (column->size() == history_points) column->erase(column->begin());
  column->Add(value);
}

}  // namespace

Sampler::Sampler(Session session) : session_(std::move(session)), thread_([this] { run(); }) {}

void Sampler::run() {
  pthread_setname_np(pthread_self(), "sampler");
  readings_.emplace_back(*session_.board, *session_.plan);
  while (true) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const milliseconds next = period * ((now + (period / 4)) / period + 1);
    const Notices notices = session_.notices->await([](const Notices&) { return false; },
                                                    std::chrono::steady_clock::now() + (next - now));
    if (notices.finished) return;
    ++cycle_count_;
    try {
      if (notices.layout) sample(next.count(), *notices.layout);
    } catch (const std::exception&) {
      // The node has just stopped, or is short of threads or memory. That is for its own actors to report.
      continue;
    }
  }
}

void Sampler::sample(Timestamp time, const Layout& layout) {
  const ControlState state = session_.client.state();
  is_leaving_ = std::ranges::any_of(state.members, [&](const auto& member) {
    return member.second.leaving() && member.second.node().process() == session_.self.process();
  });
  if (readings_.size() > periods_per_rate) readings_.pop_front();
  readings_.emplace_back(*session_.board, *session_.plan);

  auto figures = std::make_shared<wire::Figures>();
  std::map<TaskId, wire::Figures::Task> tasks;
  add_rates(*figures, tasks);
  for (const auto& [task, lag] : lags_.find(state, layout)) tasks[task].set_lag(lag);
  figures->set_log_error(inert(lags_.trouble()));
  session_.board->with([&](const TaskFacts& facts) {
    for (const auto& [task, total] : facts.restore_total) {
      if (facts.restore_lag.contains(task)) tasks[task].set_restore_total(total);
    }
    add_incidents(facts.recent_failures, *figures);
    add_incidents(facts.recent_dead_letters, *figures);
  });
  for (auto& [id, task] : tasks) {
    task.set_task(id.text());
    *figures->add_tasks() = std::move(task);
  }
  add_point(time, *figures);
  *figures->mutable_history() = history_;
  session_.board->with([&](TaskFacts& facts) { facts.figures = std::move(figures); });
}

void Sampler::add_rates(wire::Figures& figures, std::map<TaskId, wire::Figures::Task>& tasks) const {
  const Reading& before = readings_.front();
  const Reading& now = readings_.back();
  const double seconds = std::chrono::duration<double>{now.time - before.time}.count();
  figures.set_cores((now.cpu_seconds - before.cpu_seconds) / seconds);
  figures.set_memory_bytes(now.memory_bytes);
  figures.set_committing(std::min(1.0, (now.transactions.seconds - before.transactions.seconds) / seconds));

  std::map<NodeId, wire::Figures::Operator> operators;
  for (const auto& [id, task] : now.tasks) {
    if (!task.runs_here) continue;
    const auto earlier = before.tasks.find(id);
    wire::Figures::Task& own = tasks[id];
    for (std::size_t index = 0; index < task.operators.size(); ++index) {
      OperatorTotals change = task.operators[index];
      if (earlier != before.tasks.end()) change.add(earlier->second.operators[index], -1);
      if (reads_a_topic(session_.plan->nodes[change.node])) own.set_rate(own.rate() + (change.out / seconds));
      const double running = std::max(change.busy + change.blocked + change.idle, 1e-9);
      wire::Figures::Operator& sum = operators[change.node];
      sum.set_tasks(sum.tasks() + 1);
      sum.set_rate_in(sum.rate_in() + (change.in / seconds));
      sum.set_rate_out(sum.rate_out() + (change.out / seconds));
      sum.set_busy(sum.busy() + (change.busy / running));
      sum.set_blocked(sum.blocked() + (change.blocked / running));
      if (change.busy / running <= sum.busiest()) continue;
      sum.set_busiest(change.busy / running);
      sum.set_busiest_task(id.text());
    }
  }
  for (auto& [node, sum] : operators) {
    sum.set_name(session_.plan->nodes[node].name);
    *figures.add_operators() = std::move(sum);
  }
}

void Sampler::add_point(Timestamp time, const wire::Figures& figures) {
  double lag = 0;
  for (const wire::Figures::Task& task : figures.tasks()) lag += static_cast<double>(task.lag());
  double rate = 0;
  for (const wire::Figures::Operator& each : figures.operators()) {
    if (std::ranges::find(session_.plan->nodes, each.name(), &PlannedNode::name)->role == Role::source)
      rate += each.rate_out();
  }
  const Durations& before = readings_[readings_.size() - 2].latencies;
  const Durations& now = readings_.back().latencies;
  push(history_.mutable_time(), time);
  push(history_.mutable_lag(), lag);
  push(history_.mutable_rate(), rate);
  push(history_.mutable_epochs(), static_cast<double>(now.count - before.count));
  push(history_.mutable_latency_sum(), now.seconds - before.seconds);
  push(history_.mutable_latency_max(),
       session_.board->with([](TaskFacts& facts) { return std::exchange(facts.latencies.longest, 0); }));
}

}  // namespace millrace::detail
