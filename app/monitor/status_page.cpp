#include <algorithm>
#include <set>

#include "millrace/app/monitor/pages.hpp"
#include "millrace/app/survey.hpp"
#include "millrace/proto/system_time.hpp"

namespace millrace::detail {
namespace {

using http::Json;
using Operators = std::map<std::string, wire::Figures::Operator>;

constexpr std::size_t most_errors = 100;

Json nodes_of(const Status& status, const Survey& survey) {
  auto member = survey.state.members.begin();
  return Json::array(status.nodes, [&](const NodeStatus& node) {
    const auto& [id, entry] = *member++;
    const wire::Figures& figures = figures_of(survey, id);
    const auto measured = [&](auto value) { return figures.has_history() ? Json{value} : Json{}; };
    return Json::object({{"name", node.name},
                         {"address", node.address},
                         {"http", Json::null_if_empty(node.http)},
                         {"rack", entry.node().rack()},
                         {"coordinates", node.coordinates},
                         {"leaving", node.leaving},
                         {"answered", node.answered},
                         {"cores", measured(figures.cores())},
                         {"memory", measured(figures.memory_bytes())},
                         {"committing", measured(figures.committing())},
                         {"log_error", Json::null_if_empty(figures.log_error())}});
  });
}

Json tasks_of(const Status& status, const Survey& survey) {
  constexpr std::array states{"waiting", "starting", "running", "paused", "halted"};
  std::map<std::string_view, double> rates;
  for (const auto& [id, facts] : survey.facts) {
    for (const wire::Figures::Task& task : facts.figures().tasks()) rates[task.task()] += task.rate();
  }
  return Json::array(status.tasks, [&](const TaskStatus& task) {
    return Json::object({{"name", task.name},
                         {"state", states.at(static_cast<std::size_t>(task.state))},
                         {"owner", Json::null_if_empty(task.owner)},
                         {"moving_to", Json::null_if_empty(task.moving_to)},
                         {"standbys", Json::array(task.standbys)},
                         {"starts", task.starts},
                         {"lag", task.lag},
                         {"rate", rates[task.name]},
                         {"restore_lag", task.restore_lag},
                         {"restore_total", task.restore_total},
                         {"standby_lag", task.standby_lag},
                         {"clock_held_by", Json::null_if_empty(task.clock_held_by)},
                         {"blocked_operator", Json::null_if_empty(task.blocked_operator)},
                         {"failure", Json::null_if_empty(task.failure)}});
  });
}

Operators sum_operators(const Survey& survey) {
  Operators sums;
  for (const auto& [id, facts] : survey.facts) {
    for (const wire::Figures::Operator& part : facts.figures().operators()) {
      wire::Figures::Operator& sum = sums[part.name()];
      sum.set_tasks(sum.tasks() + part.tasks());
      sum.set_rate_in(sum.rate_in() + part.rate_in());
      sum.set_rate_out(sum.rate_out() + part.rate_out());
      sum.set_busy(sum.busy() + part.busy());
      sum.set_blocked(sum.blocked() + part.blocked());
      if (part.busiest() <= sum.busiest()) continue;
      sum.set_busiest(part.busiest());
      sum.set_busiest_task(part.busiest_task());
    }
  }
  return sums;
}

Json operators_of(const Plan& plan, Operators& sums) {
  return Json::array(plan.nodes, [&](const PlannedNode& node) {
    const wire::Figures::Operator& sum = sums[node.name];
    const double tasks = std::max(sum.tasks(), 1U);
    return Json::object({{"name", node.name},
                         {"tasks", sum.tasks()},
                         {"rate_in", sum.rate_in()},
                         {"rate_out", sum.rate_out()},
                         {"busy", sum.busy() / tasks},
                         {"blocked", sum.blocked() / tasks},
                         {"idle", std::max(0.0, 1 - ((sum.busy() + sum.blocked()) / tasks))},
                         {"busiest", sum.busiest()},
                         {"busiest_task", Json::null_if_empty(sum.busiest_task())}});
  });
}

// Many tasks share few threads, so an operator can hold its stage up though no one task of it is busy for
// long.
Json bottleneck_of(const Plan& plan, Operators& sums) {
  constexpr double telling_share = 0.5;
  const PlannedNode* worst = nullptr;
  for (const PlannedNode& node : plan.nodes) {
    const wire::Figures::Operator& own = sums[node.name];
    const wire::Figures::Operator& source = sums[plan.nodes[plan.stages[node.stage].sources().front()].name];
    const bool holds_up =
        own.busiest() >= telling_share || std::min(own.busy(), source.blocked()) >= telling_share;
    if (holds_up && (worst == nullptr || own.busy() > sums[worst->name].busy())) worst = &node;
  }
  return worst == nullptr ? Json{} : Json{worst->name};
}

Json errors_of(const Survey& survey) {
  using Entry = std::pair<std::string, wire::Figures::Incident>;
  std::vector<Entry> errors;
  std::set<std::string> failed;
  for (const auto& [id, facts] : survey.facts) {
    for (const wire::Figures::Incident& incident : facts.figures().incidents()) {
      errors.emplace_back(survey.state.name_of(id), incident);
      if (!incident.dead_letter()) failed.insert(incident.task());
    }
  }
  std::ranges::sort(errors, {}, [](const Entry& entry) {
    const wire::Figures::Incident& incident = entry.second;
    return std::tuple{incident.time(), std::string_view{incident.task()},
                      incident.failure().record().offset()};
  });
  // The node that saw a task halt may be gone.
  for (const auto& [name, task] : survey.state.tasks) {
    if (!task.halted() || failed.contains(name)) continue;
    wire::Figures::Incident& incident = errors.emplace_back().second;
    incident.set_task(name);
    *incident.mutable_failure() = task.failure();
  }
  std::ranges::reverse(errors);
  errors.resize(std::min(errors.size(), most_errors));
  return Json::array(errors, [](const Entry& entry) {
    const auto& [node, incident] = entry;
    const wire::Failure& failure = incident.failure();
    const auto of_record = [&](const auto& value) { return failure.has_record() ? Json{value} : Json{}; };
    return Json::object({{"time", incident.time() == 0 ? Json{} : Json{incident.time()}},
                         {"node", Json::null_if_empty(node)},
                         {"task", incident.task()},
                         {"operator", Json::null_if_empty(failure.operator_name())},
                         {"topic", of_record(failure.record().topic())},
                         {"partition", of_record(failure.record().partition())},
                         {"offset", of_record(failure.record().offset())},
                         {"what", failure.what()},
                         {"dead_letter", incident.dead_letter()}});
  });
}

}  // namespace

Json status_page(const Session& session, const std::string& application) {
  const Survey survey = session.client.survey();
  const Status status = status_of(survey);
  std::optional<std::int64_t> lag;
  for (const TaskStatus& task : status.tasks) {
    if (task.lag) lag = lag.value_or(0) + *task.lag;
  }
  Operators operators = sum_operators(survey);
  return Json::object({{"application", application},
                       {"node", session.self.name()},
                       {"log", session.log->description()},
                       {"time", system_time()},
                       {"paused", status.paused},
                       {"lag", lag},
                       {"nodes", nodes_of(status, survey)},
                       {"tasks", tasks_of(status, survey)},
                       {"operators", operators_of(*session.plan, operators)},
                       {"bottleneck", bottleneck_of(*session.plan, operators)},
                       {"dropped", Json::array(status.dropped,
                                               [](const DroppedRecords& drop) {
                                                 return Json::object({{"operator", drop.operator_name},
                                                                      {"reason", name_of(drop.reason)},
                                                                      {"count", drop.count}});
                                               })},
                       {"errors", errors_of(survey)}});
}

}  // namespace millrace::detail
