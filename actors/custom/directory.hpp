#pragma once

#include <caf/actor.hpp>
#include <caf/make_message.hpp>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <typeindex>

#include "millrace/proto/record.hpp"

namespace millrace {

template <class K>
struct KeyTimer;

namespace detail {

class ActorStep;

/// Sends the actor a request, and blocks until it is answered. Throws Error if it is not.
std::function<void(caf::message)> blocking_requests_to(const caf::actor& actor,
                                                       std::chrono::milliseconds timeout);

}  // namespace detail

/// The host program's way to the actors that one step has in this process. Copies share one directory. Safe
/// to use from any thread. A message gets a turn of its own, ahead of every record that is written after the
/// call.
class ActorDirectory {
 public:
  ActorDirectory();

  /// To the actors that run now, at most once. Returns how many those are.
  template <class... Content>
  std::size_t send(Content&&... content) const {
    return send_message(caf::make_message(std::forward<Content>(content)...));
  }

  /// Also to each actor that starts later, before its first record, until a message of the same types
  /// replaces this one.
  template <class... Content>
  void keep(Content&&... content) const {
    keep_message(typeid(void(std::decay_t<Content>...)),
                 caf::make_message(std::forward<Content>(content)...));
  }

  /// The partition's actor, for ordinary CAF messages, which get no turn. Null unless it runs here now. The
  /// handle must not outlive the actor's system.
  [[nodiscard]] caf::actor find(std::int32_t partition) const;

 private:
  friend class detail::ActorStep;
  struct State;

  std::size_t send_message(const caf::message& message) const;
  void keep_message(std::type_index types, const caf::message& message) const;
  void add(detail::ActorStep& step, std::int32_t partition, caf::actor actor) const;
  void remove(const detail::ActorStep& step) const;

  std::shared_ptr<State> state_;
};

/// A listener for `Node::subscribe` that sends each record to a local actor as a request, and waits for the
/// answer, so that no mailbox grows. An error or a timeout ends the subscription. The actor's system must
/// outlive the node.
template <class K, class V>
std::function<void(Record<K, V>)> deliver_to(const caf::actor& actor,
                                             std::chrono::milliseconds timeout = std::chrono::seconds{30}) {
  return [ask = detail::blocking_requests_to(actor, timeout)](Record<K, V> record) {
    ask(caf::make_message(std::move(record)));
  };
}

}  // namespace millrace

// These never leave the process, so CAF need not know how to serialise them.
template <class K, class V>
struct caf::allowed_unsafe_message_type<millrace::Record<K, V>> : std::true_type {};
template <class K>
struct caf::allowed_unsafe_message_type<millrace::KeyTimer<K>> : std::true_type {};
