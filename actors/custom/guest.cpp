#include "millrace/actors/custom/guest.hpp"

#include <caf/actor_system.hpp>

#include "millrace/actors/custom/actor_step.hpp"

namespace millrace::detail {
namespace {

// After this many, other actors get the thread.
constexpr std::size_t messages_per_run = 1024;

}  // namespace

Guest::Guest(caf::actor_config& config) : event_based_actor(config), bell_(&system()), others_(&system()) {
  // CAF's own handler would lose the text.
  set_exception_handler([this](std::exception_ptr& thrown) -> caf::error {
    try {
      std::rethrow_exception(thrown);
    } catch (...) {
      failure_ = current_exception_text();
    }
    return caf::sec::runtime_error;
  });
}

ActorContext& Guest::task() { return step_in_turn().user_context(); }

void Guest::take_turn(std::function<void()> work) {
  if (step_ == nullptr) throw Error("an actor can't take a turn in its constructor, or once it has ended");
  step_->add_errand(std::move(work));
}

void Guest::throw_out_of_turn() {
  throw Error(
      "the actor emitted, or used its task or a store, outside a turn: hold the turn open with a "
      "response promise, or call take_turn");
}

void Guest::enqueue(caf::mailbox_element_ptr message, caf::execution_unit* /*unit*/) {
  event_based_actor::enqueue(std::move(message), &bell_);
}

void Guest::launch(caf::execution_unit* /*unit*/, bool /*lazy*/, bool hide) {
  event_based_actor::launch(&bell_, true, hide);
}

void Guest::Bell::exec_later(caf::resumable* actor) {
  has_mail = true;
  if (!attended) wake({});
  // CAF counted a reference for its scheduler. The step has one of its own.
  intrusive_ptr_release(actor);
}

void Guest::move_in(ActorStep& step, Waker wake) {
  step_ = &step;
  bell_.wake = std::move(wake);
  if (!activate(&others_)) throw_ended();
}

void Guest::ask(caf::message question) {
  bell_.attended = true;
  request(caf::actor_cast<caf::actor>(this), caf::infinite, std::move(question))
      .then([] {},
            [this](caf::error& error) {
              if (error == caf::sec::unexpected_message) {
                failure_ =
                    "the actor has no handler for the record, batch, timer or message that it was sent";
              } else if (error == caf::sec::unexpected_response) {
                failure_ = "the actor answered with a value, but results must be given to emit";
              } else {
                failure_ = "the actor answered with an error: " + system().render(error);
              }
            });
}

void Guest::perform(const std::function<void()>& work) {
  bell_.attended = true;
  current_mailbox_element(nullptr);
  work();
  if (finalize()) throw_ended();
}

void Guest::handle_mail() {
  bell_.attended = true;
  if (bell_.has_mail.exchange(false)) {
    const resume_result result = resume(&others_, messages_per_run);
    if (result == resumable::done) throw_ended();
    if (result == resumable::resume_later) bell_.has_mail = true;
  }
  if (failure_) throw Error(*failure_);
  bell_.attended = false;
  if (bell_.has_mail) bell_.wake({});
}

bool Guest::has_open_requests() const {
  return !awaited_responses_.empty() || !multiplexed_responses_.empty();
}

void Guest::dismiss() {
  step_ = nullptr;
  in_turn_ = false;
  if (getf(is_cleaned_up_flag)) return;
  quit(caf::exit_reason::user_shutdown);
  finalize();
}

void Guest::throw_ended() {
  if (failure_) throw Error(*failure_);
  if (!fail_state()) throw Error("the actor quit");
  throw Error("the actor quit, lost a linked actor, or had a request fail: " + system().render(fail_state()));
}

}  // namespace millrace::detail
