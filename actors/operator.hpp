#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millrace/actors/batch.hpp"
#include "millrace/actors/drop_reason.hpp"
#include "millrace/actors/record_info.hpp"
#include "millrace/proto/topic_use.hpp"

namespace millrace::detail {

class Outbox;
class OutletBase;
class RecordGuard;
class Runner;
class Scheduler;
class Store;
struct GlobalRows;
struct OperatorWiring;

/// Has an operator's `on_wake` called after the delay. Safe to use from any thread, and to keep for ever.
using Waker = std::function<void(std::chrono::microseconds delay)>;

/// What an operator knows of the actor that runs it.
class OperatorContext {
 public:
  OperatorContext(Runner& runner, const OperatorWiring& wiring) : runner_(runner), wiring_(wiring) {}

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::int32_t partition() const;

  /// Whether a table update may be held back and replaced by a later one of the same epoch.
  [[nodiscard]] bool may_coalesce() const;

  /// Whether this key's updates must leave at once all the same: they may be refused for their size, and only
  /// the record in hand can become a dead letter.
  [[nodiscard]] bool is_too_long_to_hold(std::string_view key) const {
    constexpr std::size_t longest = 1024;
    return key.size() > longest && guard_ != nullptr;
  }

  /// Whether a left or outer join downstream has a use for records without keys.
  [[nodiscard]] bool keeps_null_keys() const;

  /// The watermark that limits the operator's clocks.
  [[nodiscard]] WatermarkGroup get_watermark_group() const;

  /// For a stream-table join whose table may be read ahead of its stream: the watermark of the stream.
  [[nodiscard]] WatermarkGroup get_lookup_group() const;

  /// For an operator that is planned to delay records, in each `end_tick`: none that it holds has a timestamp
  /// below `oldest`, which is `end_of_time` if it holds none.
  void hold_watermark(Timestamp oldest) const;

  /// Whether anything reads this outlet.
  [[nodiscard]] bool is_connected(std::size_t outlet) const;

  /// The operator's own store, or one of those that it was planned with.
  [[nodiscard]] Store& store() const;
  [[nodiscard]] Store& store(const std::string& name) const;

  /// A place for the typed view of a store, which the processors that share the store share too.
  [[nodiscard]] std::shared_ptr<void>& shared_view(const std::string& store) const;

  /// The node's copy of a global table, which was loaded before the task started.
  [[nodiscard]] std::shared_ptr<const GlobalRows> global_table(const std::string& name) const;

  /// Where sinks put their records, and the repartition topic that this operator writes.
  [[nodiscard]] Outbox& outbox() const;
  [[nodiscard]] std::string repartition_topic() const;
  [[nodiscard]] const KeyPlacement& placement() const;

  /// For the values of a user's topic, which need no name if they are only read.
  [[nodiscard]] TopicUse topic_use(const std::string& topic = {}) const;

  /// Not available in the constructor.
  [[nodiscard]] const Tick& tick() const;

  /// Returns `tick().future_limit`, for public headers, which do not define Tick.
  [[nodiscard]] Timestamp get_future_limit() const;

  [[nodiscard]] RecordInfo info_of(const Stamp& stamp) const;

  /// A trace that stands at `current` in the order, but has this origin and these headers.
  [[nodiscard]] Trace* trace_for(const Provenance& provenance) const;

  /// A task's inputs may change their order while a record is stored, so its origin then names its topic by a
  /// hash. These go there and back.
  [[nodiscard]] Trace trace_to_store(const Trace& trace) const;
  [[nodiscard]] Trace* trace_of_stored(const StoredProvenance& provenance) const;

  /// `current`, for output that the record in hand only made due, and must not become a dead letter for.
  [[nodiscard]] const Trace* blameless() const;

  /// Does the work of the record that is `current`. False if that threw, and the record became a dead letter:
  /// then what the work did to stores and outlets is undone. The operator's other members are not.
  template <class Work>
  bool attempt(Work work) {
    RecordGuard* const guard = guard_;
    if (guard != nullptr) [[unlikely]]
      begin_attempt();
    try {
      work();
      if (guard == nullptr) [[likely]]
        return true;
      check_attempt();
    } catch (const std::exception& error) {
      return fail_attempt(&error);
    } catch (...) {
      return fail_attempt(nullptr);
    }
    end_attempt();
    return true;
  }

  /// Likewise for a record that was held, which is `current` meanwhile.
  template <class Work>
  void attempt_for(const Trace* held, Work work) {
    const Trace* const in_hand = std::exchange(current, held);
    attempt(work);
    current = in_hand;
  }

  /// Whether a failure now would be undone.
  [[nodiscard]] bool can_undo() const;
  /// Has a failure of the record in hand halt the task. `why` is a literal, for the report.
  void forgo_undo(std::string_view why) const;

  /// Asks for a tick at this wall time. It holds until the next tick, so `end_tick` repeats it.
  void wake_at(Timestamp wall_time) const;

  /// Likewise for a tick whose `caught_up_at` has reached this time. The operator must be planned to watch
  /// lag.
  void wake_when_caught_up(Timestamp steady_time) const;

  void request_commit() const;

  /// For an operator that is planned to answer later.
  [[nodiscard]] const Waker& waker() const;
  [[nodiscard]] Scheduler& scheduler() const;
  /// Reports how long one external call took, so that the source does not shrink ticks to shorten it.
  void record_call_latency(std::chrono::microseconds latency) const;
  /// Makes the source send a tick, with or without records.
  void request_tick() const;

  /// Brings `stream_alarm` forward in the middle of a batch.
  void lower_stream_alarm(Timestamp stream_time);

  /// The context of the operator in hand, which may be another of this actor's.
  [[nodiscard]] OperatorContext& running() const;

  void drop(DropReason reason, std::uint64_t count = 1);

  /// The record or timer in hand: errors are reported against it.
  const Trace* current = nullptr;
  /// Its timestamp, which only processors keep up.
  Timestamp timestamp = no_time;
  /// An output is out of credit or a timer was set, so `process` should return after the record in hand.
  bool blocked = false;
  /// An operator that answers later holds its tick open until `on_wake` clears this. Meanwhile `process` need
  /// make no progress, and an `end_tick` that leaves it set is repeated.
  bool waiting = false;
  /// The task's stream time at which `on_stream_time` is next called.
  Timestamp stream_alarm = end_of_time;

 private:
  friend class OutletBase;
  friend class Runner;

  void begin_attempt() const;
  void check_attempt() const;
  void end_attempt() const;
  bool fail_attempt(const std::exception* error);

  Runner& runner_;
  /// Null unless dead letters are on.
  RecordGuard* guard_ = nullptr;
  const OperatorWiring& wiring_;
  std::vector<OutletBase*> outlets_;
  std::uint64_t emissions_ = 0;
  std::array<std::uint64_t, drop_reason_names.size()> drops_{};
};

/// One step of a topology on one partition. It is made afresh whenever its task starts, on its actor, and is
/// never called concurrently. For each tick it gets `process` for its records in depth-first order, then
/// `end_tick`, then at a barrier `flush`. It must not block on the network. If it throws, the epoch is
/// discarded and the task restarts, unless an `attempt` makes a dead letter of the record.
class Operator {
 public:
  explicit Operator(OperatorContext& context) : context_(context) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator();

  /// Takes items [begin, end) of a batch from the input with this number, and may move from them. Returns
  /// the first that it has not finished, which is `end` unless it was blocked; every call makes progress.
  virtual std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) = 0;

  /// A batch has arrived, perhaps of a later tick. It lasts until `process` has finished it.
  virtual void look_ahead(Batch& /*batch*/) {}

  /// The waker was used. There may be no tick.
  virtual void on_wake() {}

  /// Before the first record, in the first tick.
  virtual void start() {}

  /// The task's stream time has reached `stream_alarm`, and the record that moved it has been processed.
  virtual void on_stream_time(Timestamp /*now*/) {}

  /// The place for work that the wall clock or a higher watermark makes due.
  virtual void end_tick() {}

  /// Sends on whatever was held back for this epoch.
  virtual void flush() {}

  /// The size of what `flush` would send, beyond what the stores account for.
  [[nodiscard]] virtual std::size_t held_bytes() const { return 0; }

  /// The task is stopping, cleanly or not. Nothing may be emitted or stored. An exception is only logged.
  virtual void close() {}

 protected:
  /// The loop of every `process`.
  template <class K, class V, class Handle>
  std::size_t for_each(Batch& batch, std::size_t begin, std::size_t end, Handle handle) {
    auto* const items = static_cast<TypedBatch<K, V>&>(batch).items.data();
    do {
      context_.current = items[begin].stamp.trace;
      context_.attempt([&] { handle(items[begin]); });
    } while (++begin < end && !context_.blocked);
    return begin;
  }

  /// Whether the item has a key; if not, it is counted as dropped.
  template <class K, class V>
  bool has_key(const Item<K, V>& item) {
    if (!item.key) context_.drop(DropReason::null_key);
    return item.key.has_value();
  }

  template <class K, class V>
  bool has_value(const Item<K, V>& item) {
    if (!item.value) context_.drop(DropReason::null_value);
    return item.value.has_value();
  }

  OperatorContext& context_;
};

using OperatorFactory = std::function<std::unique_ptr<Operator>(OperatorContext&)>;

}  // namespace millrace::detail
