#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "millrace/actors/processor/key_timers.hpp"
#include "millrace/actors/processor/punctuators.hpp"

namespace millrace {

class BasicContext;

namespace detail {

/// How a processor was placed in the topology.
struct ProcessorSetup {
  std::vector<std::shared_ptr<const StoreDeclaration>> stores{};
  /// For its punctuators and timers. Empty if it has neither `init` nor `on_timer`.
  std::string own_store{};
  bool has_on_timer = false;
  /// Of the outlets from 1 on.
  std::vector<std::string> children{};
};

/// The part of a processor's operator that does not depend on its types: its stores, punctuators and timers.
class ProcessorCore : public Operator {
 public:
  void start() final;
  void on_stream_time(Timestamp now) final { fire(TimeKind::stream, now); }
  void end_tick() override;
  void close() final;

 protected:
  ProcessorCore(OperatorContext& context, ProcessorSetup setup);
  ~ProcessorCore() override;

  [[nodiscard]] const ProcessorSetup& setup() const { return setup_; }

  /// Call before each record. Only timers need the key.
  void take_in_hand(Timestamp timestamp, NullableBytes key) {
    context_.timestamp = timestamp;
    has_key_ = key.has_value();
    if (key) key_ = *key;
  }

 private:
  friend class millrace::BasicContext;

  virtual void call_init() = 0;
  virtual void call_on_timer(const FiredTimer& timer, TimeKind kind) = 0;
  virtual void call_close() = 0;

  void fire(TimeKind kind, Timestamp now);
  [[nodiscard]] Timestamp next_due(TimeKind kind) const;
  /// Something has been scheduled for this time.
  void expect(TimeKind kind, Timestamp due);
  /// Throws Error unless the processor has `on_timer`, and a key in hand.
  KeyTimers& timers_of_key(TimeKind kind);

  ProcessorSetup setup_;
  /// As `setup_.stores`.
  std::vector<StoreView*> views_;
  Punctuators punctuators_;
  /// By TimeKind.
  std::array<std::optional<KeyTimers>, 2> timers_;

  bool in_init_ = false;
  bool initialised_ = false;
  bool has_key_ = false;
  std::string key_;
  const FiredTimer* firing_ = nullptr;
  TimeKind firing_kind_ = TimeKind::stream;
};

}  // namespace detail
}  // namespace millrace
