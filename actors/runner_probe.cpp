#include "millrace/actors/runner_probe.hpp"

#include <utility>

#include "millrace/actors/runner.hpp"

namespace millrace::detail {
namespace {

// The actor writes these fields for each record without synchronisation. A stale value is harmless: the
// probe's mutex keeps what it points to alive, and callers act only on samples that stay equal for seconds.
template <class T>
[[gnu::no_sanitize("thread")]] T load_unsynchronized(const T& field) {
  return static_cast<const volatile T&>(field);
}

}  // namespace

RunnerProbe::Invocation::Invocation(const Runner& runner) : runner_(runner) {
  RunnerProbe& probe = runner.meter().probe;
  const std::scoped_lock lock{probe.mutex_};
  probe.runner_ = &runner;
  ++probe.invocation_count_;
}

RunnerProbe::Invocation::~Invocation() { runner_.meter().probe.end_invocation(runner_); }

void RunnerProbe::end_invocation(const Runner& runner) {
  const std::scoped_lock lock{mutex_};
  if (runner_ == &runner) runner_ = nullptr;
}

[[gnu::no_sanitize("thread")]] std::optional<RunnerProbe::Sample> RunnerProbe::take_sample() {
  const std::scoped_lock lock{mutex_};
  if (runner_ == nullptr || std::exchange(sampled_invocation_, invocation_count_) != invocation_count_)
    return std::nullopt;
  const OperatorContext* const context = load_unsynchronized(runner_->running_);
  if (context == nullptr) return std::nullopt;
  Sample sample{invocation_count_, context->name(), load_unsynchronized(context->current)};
  if (sample.trace == nullptr) return sample;
  const Origin& origin = sample.trace->origin;
  sample.origin = {load_unsynchronized(origin.offset), load_unsynchronized(origin.index),
                   load_unsynchronized(origin.input)};
  const std::vector<std::string>& topics = runner_->task().input_topics;
  if (const auto input = static_cast<std::size_t>(sample.origin.input); input < topics.size())
    sample.topic = topics[input];
  return sample;
}

}  // namespace millrace::detail
