#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "millrace/actors/actor.hpp"
#include "millrace/proto/record.hpp"

namespace caf {
class actor_system;
}  // namespace caf

namespace millrace::detail {

/// A thread that makes a CAF system, or spawns on one, keeps hold of its logger, and the system's destructor
/// waits for that. This lets go.
void detach_thread_from_caf();

/// A CAF actor system, with its clock. Actors on different schedulers can message each other.
class Scheduler {
 public:
  /// Runs actors on this many threads, which sleep when there is nothing to do.
  struct Threads {
    std::size_t count = 1;
    std::string name;
  };

  /// Runs actors only inside `run_one`, and moves time only in `advance`. Seed 0 runs them in the order in
  /// which they became ready; any other picks among the ready ones, the same way each time.
  struct Manual {
    std::uint64_t seed = 0;
    Timestamp wall_time = 0;
    /// Any but 0 leaves only time manual: actors run as soon as they can, on this many threads.
    std::size_t threads = 0;
  };

  explicit Scheduler(const Threads& threads);
  explicit Scheduler(const Manual& manual);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  template <class T, class... Arguments>
  ActorRef<T> spawn(Arguments&&... arguments) {
    return ActorRef<T>{adopt(std::unique_ptr<Actor>{new T(std::forward<Arguments>(arguments)...)})};
  }

  /// Stops every actor, and waits until each has handled its earlier messages and is destroyed. An actor
  /// spawned after this is stopped at once.
  void stop_actors();

  /// Not manual. Like `stop_actors`, but returns false if an actor is still alive after `timeout`.
  bool try_stop_actors(Micros timeout);

  /// Not manual. Adds a thread for each one that an actor has occupied for seconds, so that other actors
  /// still run, and removes those that are no longer needed. Call it periodically.
  void replace_blocked_threads();

  /// Not manual. Returns the longest time for which a thread has been running its current actor.
  [[nodiscard]] Micros get_longest_run_time() const;

  [[nodiscard]] Timestamp wall_time() const;

  /// Time since an arbitrary start, which never jumps.
  [[nodiscard]] Micros steady_time() const;

  [[nodiscard]] bool is_manual() const;

  /// 0 if it is stepped by hand.
  [[nodiscard]] std::size_t threads() const;

  /// For users' own actors.
  [[nodiscard]] caf::actor_system& system() const;

  /// Counts the operators that await an answer from outside, for `run_until_answered`.
  void count_awaiting(int change);

  /// Manual only. Like `run_until_idle`, but also waits for those answers. False if nothing happened for
  /// `patience` of real time.
  bool run_until_answered(Micros patience);

  /// Manual only. Lets one actor handle one message; false if none has any.
  bool run_one();

  /// Manual only. Returns once no actor has a message.
  void run_until_idle();

  /// Manual only. Moves both clocks, and delivers the delayed messages that come due.
  void advance(Micros span);

  /// Manual only, and not while an actor runs on another thread. Sets the wall clock alone.
  void set_wall_time(Timestamp time);

 private:
  friend class Mailbox;
  friend void post(Mailbox& mailbox, std::unique_ptr<Letter> letter, Micros delay);
  struct System;

  std::shared_ptr<Mailbox> adopt(std::unique_ptr<Actor> actor);

  std::unique_ptr<System> system_;
};

}  // namespace millrace::detail
