#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/actors/processor/processor_core.hpp"

namespace millrace {

/// What `on_timer` is called with.
template <class K>
struct KeyTimer {
  K key;
  std::string name;
  TimeKind kind = TimeKind::stream;
  Timestamp due = no_time;
};

/// A handle to a punctuator, for the processor's own calls only. Dropping it cancels nothing.
class Punctuation {
 public:
  Punctuation() = default;
  explicit Punctuation(std::weak_ptr<detail::Punctuator> punctuator) : punctuator_(std::move(punctuator)) {}

  /// Does nothing if the handle is empty, or was cancelled before.
  void cancel() const;

 private:
  std::weak_ptr<detail::Punctuator> punctuator_;
};

/// What every processor can ask of its task. It lasts as long as the processor, and is for use in `init`,
/// `process`, `on_timer` and punctuators only.
class BasicContext {
 public:
  BasicContext(const BasicContext&) = delete;
  BasicContext& operator=(const BasicContext&) = delete;

  /// This task's partition of the store. Throws SetupError unless the processor was given it.
  template <class View>
  View& store(const StoreHandle<View>& handle) const {
    return static_cast<View&>(view_of(*handle.declaration()));
  }

  /// Where the record in hand was read. In `init`, timers and punctuators it has only the partition and time.
  [[nodiscard]] RecordInfo info() const;

  /// `no_time` before the task's first record.
  [[nodiscard]] Timestamp stream_time() const;
  /// It stands still during a batch.
  [[nodiscard]] Timestamp wall_time() const;

  /// Asks for a commit once the current batch is done.
  void request_commit() const;

  /// Calls `punctuator(now)` once whenever the clock has reached the next multiple of the interval from the
  /// anchor. The default anchor is 0 in stream time, and one interval from now on the wall clock. If `init`
  /// scheduled it, it keeps its next due time across restarts.
  Punctuation schedule(std::chrono::milliseconds interval, TimeKind kind,
                       std::function<void(Timestamp)> punctuator, std::optional<Timestamp> anchor = {}) const;

  /// Has `on_timer` called for the key in hand when the clock reaches `due`. It replaces that key's timer
  /// with the same clock and name, and is committed like a store's row. Throws Error if the key is null.
  void set_timer(TimeKind kind, Timestamp due, std::string_view name = {}) const;
  /// Counts from the timestamp in hand, or from the wall time.
  void set_timer(TimeKind kind, std::chrono::milliseconds delay, std::string_view name = {}) const;
  /// False if the key in hand has no such timer.
  bool cancel_timer(TimeKind kind, std::string_view name = {}) const;  // NOLINT(modernize-use-nodiscard)

 protected:
  explicit BasicContext(detail::ProcessorCore& core) : core_(core) {}
  ~BasicContext() = default;

  /// For output with the timestamp and headers in hand.
  [[nodiscard]] detail::Stamp stamp() const {
    if (core_.context_.timestamp == no_time) throw_cannot_forward();
    return {core_.context_.timestamp, core_.context_.current};
  }
  /// `no_time` stands for the timestamp in hand.
  [[nodiscard]] detail::Stamp stamp(Timestamp timestamp, const Headers& headers) const;

  /// Throws SetupError if there is no such child.
  [[nodiscard]] std::size_t outlet_of(std::string_view child) const;

 private:
  [[noreturn]] static void throw_cannot_forward();
  [[nodiscard]] detail::StoreView& view_of(const detail::StoreDeclaration& store) const;

  detail::ProcessorCore& core_;
};

}  // namespace millrace
