#include "millrace/actors/async/attempt.hpp"

#include "millrace/actors/actor.hpp"
#include "millrace/actors/async/reply.hpp"
#include "millrace/actors/bad_record.hpp"

namespace millrace::detail {

void AnswerBox::put(std::uint64_t call, CallAnswer answer) {
  answer.answered_at = std::chrono::steady_clock::now();
  std::unique_lock lock{mutex_};
  answers_.emplace_back(call, std::move(answer));
  const bool is_first = answers_.size() == 1;
  lock.unlock();
  if (is_first) wake_({});
}

AnswerBox::Answers AnswerBox::take() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(answers_, {});
}

Attempt::~Attempt() {
  if (!answered_)
    answer({.kind = CallAnswer::Kind::failed, .why = "its Reply was destroyed without an answer"});
}

void BasicReply::succeed(std::shared_ptr<void> value) const {
  if (attempt_) attempt_->answer({.value = std::move(value)});
}

void BasicReply::fail(std::string why) const {
  if (attempt_) attempt_->answer({.kind = CallAnswer::Kind::failed, .why = std::move(why)});
}

void BasicReply::fail_with_exception() const {
  CallAnswer answer{.kind = CallAnswer::Kind::failed, .why = current_exception_text()};
  try {
    throw;
  } catch (const std::exception& error) {
    if (!may_blame_record(&error)) answer.blameless = std::current_exception();
  } catch (...) {
    answer.blameless = nullptr;
  }
  if (attempt_) attempt_->answer(std::move(answer));
}

void BasicReply::reject(std::string why) const {
  if (attempt_) attempt_->answer({.kind = CallAnswer::Kind::rejected, .why = std::move(why)});
}

bool BasicReply::is_awaited() const { return attempt_ && !attempt_->is_answered(); }

}  // namespace millrace::detail
