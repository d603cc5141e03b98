#include "millrace/actors/async/async_core.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>

#include "millrace/actors/async/attempt.hpp"
#include "millrace/actors/async/waiter.hpp"
#include "millrace/actors/scheduler.hpp"

namespace millrace::detail {

using namespace std::chrono_literals;

void check_options(const AsyncOptions& options) {
  if (options.max_in_flight == 0 || options.threads == 0)
    throw SetupError("an asynchronous step's max_in_flight and threads must be at least 1");
  if (options.retries < 0) throw SetupError("an asynchronous step's retries can't be negative");
  check_wait("an asynchronous step's timeout", options.timeout, 1ms);
  check_wait("an asynchronous step's back_off", options.back_off, 0ms);
  check_wait("an asynchronous step's max_back_off", options.max_back_off, 0ms);
}

/// One call for each record that has arrived and has not been emitted, numbered in their order.
class AsyncCore::Calls {
 public:
  struct Call {
    enum class State : std::uint8_t { queued, running, resting, finished };

    Batch* batch = nullptr;
    std::size_t index = 0;
    State state = State::queued;
    int attempts = 0;
    /// When it times out, or is tried again.
    Micros due{};
    /// Of its first attempt.
    Micros started_at{};
    std::weak_ptr<Attempt> attempt{};
    CallAnswer answer{};
  };

  Calls(AsyncCore& step, const AsyncOptions& options)
      : step_(step),
        options_(options),
        waiter_(step.context_),
        box_(std::make_shared<AnswerBox>(step.context_.waker())) {}

  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  ~Calls() {
    for (const Call& call : calls_) cut_short(call, "its task has stopped");
  }

  void add(Batch& batch) {
    for (std::size_t index = 0; index < batch.size(); ++index) calls_.push_back({&batch, index});
  }

  /// Takes the answers that have come, and starts or times out all that is due.
  void advance() {
    const Micros now = waiter_.now();
    for (auto& [number, answer] : box_->take()) take(number, std::move(answer), now);
    while (!alarms_.empty() && alarms_.begin()->first <= now) {
      const std::uint64_t number = alarms_.extract(alarms_.begin()).value().second;
      if (at(number).state == Call::State::resting) {
        start(number);
      } else {
        cut_short(at(number), fmt::format("no answer came within {} ms", options_.timeout.count()));
      }
    }
    for (; in_flight_ < options_.max_in_flight && next_ < first_ + calls_.size(); ++in_flight_)
      start(next_++);
    if (!alarms_.empty()) waiter_.wake_by(alarms_.begin()->first);
    waiter_.set_awaiting(running_ > 0);
  }

  /// How many of the oldest, up to `most`, have finished.
  [[nodiscard]] std::size_t finished(std::size_t most) const {
    std::size_t count = 0;
    while (count < most && calls_[count].state == Call::State::finished) ++count;
    return count;
  }

  [[nodiscard]] const Call& oldest(std::size_t nth) const { return calls_[nth]; }

  void forget_oldest(std::size_t count) {
    Micros latency{0};
    for (const Call& call : calls_ | std::views::take(count)) {
      const auto answered_at = std::chrono::duration_cast<Micros>(call.answer.answered_at.time_since_epoch());
      latency = std::max(latency, answered_at - call.started_at);
    }
    if (!step_.context_.scheduler().is_manual()) step_.context_.record_call_latency(latency);
    calls_.erase(calls_.begin(), calls_.begin() + static_cast<std::ptrdiff_t>(count));
    first_ += count;
  }

 private:
  Call& at(std::uint64_t number) { return calls_[number - first_]; }

  static void cut_short(const Call& call, std::string why) {
    BasicReply{call.attempt.lock()}.fail(std::move(why));
  }

  void set(std::uint64_t number, Call::State state, Micros due) {
    at(number).state = state;
    at(number).due = due;
    alarms_.emplace_hint(alarms_.end(), due, number);
  }

  void start(std::uint64_t number) {
    Call& call = at(number);
    auto attempt = std::make_shared<Attempt>(box_, number);
    call.attempt = attempt;
    const Micros now = waiter_.now();
    if (++call.attempts == 1) call.started_at = now;
    ++running_;
    set(number, Call::State::running, now + options_.timeout);
    const BasicReply reply{std::move(attempt)};
    const Trace* const previous = std::exchange(step_.context_.current, call.batch->stamp(call.index).trace);
    try {
      step_.start_call(*call.batch, call.index, reply);
    } catch (...) {
      reply.fail_with_exception();
    }
    step_.context_.current = previous;
  }

  void take(std::uint64_t number, CallAnswer answer, Micros now) {
    Call& call = at(number);
    alarms_.erase({call.due, number});
    --running_;
    if (answer.kind == CallAnswer::Kind::failed && call.attempts <= options_.retries)
      return set(number, Call::State::resting, now + rest_after(call.attempts));
    call.state = Call::State::finished;
    call.answer = std::move(answer);
    --in_flight_;
  }

  [[nodiscard]] Micros rest_after(int attempts) const {
    auto rest = options_.back_off;
    while (--attempts > 0 && rest > 0ms && rest < options_.max_back_off) rest *= 2;
    return std::min(rest, options_.max_back_off);
  }

  AsyncCore& step_;
  AsyncOptions options_;
  Waiter waiter_;
  std::shared_ptr<AnswerBox> box_;
  std::deque<Call> calls_;
  std::set<std::pair<Micros, std::uint64_t>> alarms_;
  /// The numbers of the oldest call, and of the first that is still queued.
  std::uint64_t first_ = 0;
  std::uint64_t next_ = 0;
  std::size_t running_ = 0;
  /// Running or resting: a failing service must not be sent more and more records.
  std::size_t in_flight_ = 0;
};

AsyncCore::AsyncCore(OperatorContext& context, const AsyncOptions& options)
    : Operator(context), calls_(std::make_unique<Calls>(*this, options)) {}

AsyncCore::~AsyncCore() = default;

void AsyncCore::look_ahead(Batch& batch) {
  calls_->add(batch);
  on_wake();
}

void AsyncCore::on_wake() {
  calls_->advance();
  context_.waiting = false;
}

std::size_t AsyncCore::process(std::size_t /*port*/, Batch& batch, std::size_t begin, std::size_t end) {
  const std::size_t ready = calls_->finished(end - begin);
  context_.waiting = ready == 0;
  if (context_.waiting) return begin;
  const std::size_t next = emit_results(batch, begin, begin + ready);
  calls_->forget_oldest(next - begin);
  return next;
}

void* AsyncCore::result(std::size_t nth) const {
  const Calls::Call& call = calls_->oldest(nth);
  if (call.answer.kind == CallAnswer::Kind::succeeded) return call.answer.value.get();
  if (call.answer.blameless) std::rethrow_exception(call.answer.blameless);
  if (call.attempts == 1) throw Error("the call failed: " + call.answer.why);
  throw Error(fmt::format("the call failed {} times; the last time: {}", call.attempts, call.answer.why));
}

}  // namespace millrace::detail
