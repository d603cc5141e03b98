#pragma once

#include "millrace/actors/processor/basic_context.hpp"

namespace millrace {
namespace detail {

class ActorStep;

}  // namespace detail

/// What an actor can ask of its task during a turn. The calls are a processor's, except that a timer arrives
/// as a `KeyTimer<K>` message, and that it and a punctuator each get a turn of their own. Both throw
/// SetupError without `ActorOptions::timers`.
class ActorContext final : private BasicContext {
 public:
  using BasicContext::info;
  using BasicContext::request_commit;
  using BasicContext::store;
  using BasicContext::stream_time;
  using BasicContext::wall_time;

  Punctuation schedule(std::chrono::milliseconds interval, TimeKind kind,
                       std::function<void(Timestamp)> punctuator, std::optional<Timestamp> anchor = {}) const;

  /// `when` is a time, or a delay.
  template <class When>
  void set_timer(TimeKind kind, When when, std::string_view name = {}) const {
    with_timers().set_timer(kind, when, name);
  }

  bool cancel_timer(TimeKind kind, std::string_view name = {}) const {
    return with_timers().cancel_timer(kind, name);
  }

 private:
  friend class detail::ActorStep;

  explicit ActorContext(detail::ActorStep& step);

  [[nodiscard]] const BasicContext& with_timers() const;

  detail::ActorStep& step_;
};

}  // namespace millrace
