#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "millrace/actors/scheduler.hpp"

namespace millrace::detail {

/// What an errand threw.
struct Mishap {
  std::exception_ptr error;
  std::string what;
  /// It was a LogError, so trying again may help.
  bool transient = false;

  /// The exception that is being handled.
  static Mishap current();
};

/// Brings calls back to an actor, for an object that lives in it. Calls that arrive after the strand is
/// destroyed are dropped, so they may capture its owner.
class Strand {
 public:
  Strand(ActorRef<Actor> actor, Scheduler& errands) : actor_(std::move(actor)), errands_(&errands) {}
  Strand(const Strand&) = delete;
  Strand& operator=(const Strand&) = delete;
  ~Strand() = default;

  /// A strand on the same actor, for an owner with a shorter life.
  [[nodiscard]] Strand branch() const { return {actor_, *errands_}; }

  /// A function for any thread, which has the actor call `call` with its arguments.
  template <class Call>
  [[nodiscard]] auto callback(Call call) const {
    return [actor = actor_, guarded = guard(std::move(call))](auto... arguments) {
      actor.send(guarded, std::move(arguments)...);
    };
  }

  void after(Micros delay, std::function<void()> call) const {
    actor_.send_after(delay, guard(std::move(call)));
  }

  /// Runs `work`, which may block and must not capture the owner, off the actor's thread. Then the actor
  /// calls `then` with its result, or `failed`.
  template <class Work, class Then>
  void errand(Work work, Then then, std::function<void(Mishap)> failed) const {
    run_errand(
        [work = std::move(work), then = callback(std::move(then))]() mutable {
          if constexpr (std::is_void_v<decltype(work())>) {
            work();
            then();
          } else {
            then(work());
          }
        },
        callback(std::move(failed)));
  }

 private:
  template <class Call>
  struct Guarded {
    std::weak_ptr<void> alive;
    Call call;

    template <class... Arguments>
    void operator()(Actor& /*actor*/, Arguments&&... arguments) {
      if (!alive.expired()) call(std::forward<Arguments>(arguments)...);
    }
  };

  template <class Call>
  Guarded<Call> guard(Call call) const {
    return {alive_, std::move(call)};
  }

  void run_errand(std::function<void()> work, std::function<void(Mishap)> failed) const;

  ActorRef<Actor> actor_;
  Scheduler* errands_;
  std::shared_ptr<void> alive_ = std::make_shared<char>();
};

}  // namespace millrace::detail
