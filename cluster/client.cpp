#include "millrace/cluster/client.hpp"

#include <fmt/format.h>

#include <future>
#include <thread>

#include "millrace/cluster/halted_error.hpp"
#include "millrace/cluster/member.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// An answer from an actor. If the actor drops its callback, there is none.
template <class T>
class Awaited {
 public:
  /// Call it once.
  std::function<void(T)> callback() {
    auto promise = std::make_shared<std::promise<T>>();
    future_ = promise->get_future();
    return [promise](T value) { promise->set_value(std::move(value)); };
  }

  std::optional<T> get(Clock::time_point deadline = Clock::time_point::max()) {
    if (future_.wait_until(deadline) != std::future_status::ready) return std::nullopt;
    try {
      return future_.get();
    } catch (const std::future_error&) {
      return std::nullopt;
    }
  }

 private:
  std::future<T> future_;
};

}  // namespace

void ClusterClient::check_running() const {
  const Notices notices = notices_->read();
  if (notices.failure) std::rethrow_exception(notices.failure);
  if (notices.finished) throw Error{"the node has stopped"};
}

std::function<wire::Reply()> ClusterClient::query(const wire::Query& query) const {
  // The rest is for its envelope.
  if (constexpr std::size_t most = largest_node_message / 4 * 3; query.ByteSizeLong() > most) {
    throw Error{fmt::format("the keys in a query of the store '{}' are over the limit of {} MiB",
                            query.store(), most >> 20)};
  }
  const auto send = [client = *this, query](Micros patience) {
    client.check_running();
    auto answer = std::make_shared<Awaited<wire::Reply>>();
    client.member_.send(&Member::query, query, patience, answer->callback());
    return answer;
  };
  constexpr Micros first_patience = 1s;
  return [send, store = query.store(), timeout = timeout_, asked = Clock::now(),
          answer = send(first_patience), patience = first_patience]() mutable {
    const auto deadline = Clock::now() + timeout;
    std::string obstacle = "its task is busy";
    for (auto pause = 1ms;; pause = std::min(2 * pause, 20ms)) {
      if (auto reply = answer->get(deadline)) {
        if (reply->error().empty()) return std::move(*reply);
        if (reply->final())
          throw HaltedError{fmt::format("can't read the store '{}': {}", store, reply->error())};
        obstacle = reply->error();
      }
      if (Clock::now() >= deadline) break;
      if (Clock::now() - asked >= patience) patience *= 2;
      std::this_thread::sleep_for(pause);
      asked = Clock::now();
      answer = send(patience);
    }
    throw Error{fmt::format("the store '{}' gave no answer in {} ms: {}", store, timeout.count(), obstacle)};
  };
}

std::vector<StoreRow> ClusterClient::query_global(const std::string& table, const StoreQuery& query) const {
  // A host that stops drops the question, and its successor is asked.
  for (const auto deadline = Clock::now() + timeout_; Clock::now() < deadline;
       std::this_thread::sleep_for(10ms)) {
    check_running();
    Awaited<std::vector<StoreRow>> rows;
    notices_->read().host.send(&TaskHost::query_global, PendingQuery{table, query, rows.callback(),
                                                                     [](const std::string& /*why*/) {}});
    if (auto answer = rows.get(deadline)) return std::move(*answer);
  }
  throw Error{fmt::format("the global table '{}' was not loaded in {} ms", table, timeout_.count())};
}

ControlState ClusterClient::state() const {
  check_running();
  Awaited<ControlState> state;
  member_.send(&Member::inspect, std::function<void(const ControlState&)>{state.callback()});
  return state.get().value_or(ControlState{});
}

Survey ClusterClient::survey() const {
  constexpr Micros patience = 1s;
  Survey survey{state(), {}};
  std::map<std::string, Awaited<wire::Reply>> answers;
  for (const auto& [id, member] : survey.state.members)
    member_.send(&Member::ask_for_facts, id, patience, answers[id].callback());
  for (auto& [id, answer] : answers) {
    if (const auto reply = answer.get(); reply && reply->has_facts()) survey.facts[id] = reply->facts();
  }
  check_running();
  return survey;
}

void ClusterClient::write(std::vector<Output> outputs) const {
  const auto has_host = [](const Notices& notices) { return static_cast<bool>(notices.host); };
  const Notices notices = notices_->await(has_host, Clock::now() + timeout_);
  check_running();
  if (!notices.host)
    throw LogError{
        fmt::format("nothing was written: the node has had no writer for {} ms", timeout_.count())};
  Awaited<std::optional<std::string>> outcome;
  notices.host.send(&TaskHost::write, std::move(outputs),
                    std::function<void(const std::optional<std::string>&)>{outcome.callback()});
  if (const auto error = outcome.get().value_or("the node's writer was closed"))
    throw LogError{"the records may not have been written: " + *error};
}

}  // namespace millrace::detail
