#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace millrace::detail {

class Actor;
class Mailbox;
class Scheduler;

using Micros = std::chrono::microseconds;

/// One message: a call to make on the receiving actor.
class Letter {
 public:
  virtual ~Letter() = default;
  virtual void deliver(Actor& actor) = 0;
};

template <class Callback>
class CallbackMessage final : public Letter {
 public:
  explicit CallbackMessage(Callback&& callback) : callback_(std::move(callback)) {}
  void deliver(Actor& actor) override { callback_(actor); }

 private:
  Callback callback_;
};

void post(Mailbox& mailbox, std::unique_ptr<Letter> letter, Micros delay);
void close(Mailbox& mailbox);

/// A typed address, safe to use from any thread and to keep for ever. Messages from one sender arrive in
/// order. Those to an actor that has stopped, or through an empty reference, are dropped.
template <class T>
class ActorRef {
 public:
  ActorRef() = default;
  explicit ActorRef(std::shared_ptr<Mailbox> mailbox) : mailbox_(std::move(mailbox)) {}

  explicit operator bool() const { return mailbox_ != nullptr; }

  /// Has the actor call `std::invoke(call, actor, arguments...)`. The arguments may be move-only.
  template <class Call, class... Arguments>
  void send(Call call, Arguments... arguments) const {
    send_after(Micros{0}, std::move(call), std::move(arguments)...);
  }

  template <class Call, class... Arguments>
  void send_after(Micros delay, Call call, Arguments... arguments) const {
    if (!mailbox_) return;
    auto deliver = [call = std::move(call), ... arguments = std::move(arguments)](Actor& actor) mutable {
      std::invoke(call, static_cast<T&>(actor), std::move(arguments)...);
    };
    // `std::make_unique` would instantiate a `std::unique_ptr`, and its tuple, for each type of message.
    post(*mailbox_, std::unique_ptr<Letter>{new CallbackMessage<decltype(deliver)>{std::move(deliver)}},
         delay);
  }

  /// The actor handles what was sent before this, and is then destroyed.
  void stop() const {
    if (mailbox_) close(*mailbox_);
  }

 private:
  std::shared_ptr<Mailbox> mailbox_;
};

/// The state of one CAF actor. Its functions run one at a time, on any of its scheduler's threads. It lives
/// until it is stopped or its scheduler is destroyed.
class Actor {
 public:
  Actor() = default;
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  virtual ~Actor() = default;

  /// The first message. `self` and `scheduler` work from here on, not in the constructor.
  virtual void on_start() {}

  /// A message's handler threw. The actor stays alive, and this must not throw.
  virtual void on_exception(const std::string& what) = 0;

 protected:
  template <class T>
  ActorRef<T> self(T* /*this*/) const {
    return ActorRef<T>{mailbox_};
  }

  Scheduler& scheduler() const { return *scheduler_; }

 private:
  friend class Scheduler;

  std::shared_ptr<Mailbox> mailbox_;
  Scheduler* scheduler_ = nullptr;
};

/// The actor whose message this thread is handling, or null. Safe in a signal handler.
const Actor* acting_actor();

/// The text of the exception that is being handled, whatever its type.
std::string current_exception_text();

}  // namespace millrace::detail
