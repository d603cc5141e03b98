#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/actors/outlet.hpp"
#include "millrace/actors/processor/basic_context.hpp"

namespace millrace {
namespace detail {

template <class P, class K, class V, class Context>
class Process;

/// A processor's outlets: the first is for its unnamed children.
template <class K, class V>
class Children {
 public:
  Children(OperatorContext& context, std::size_t named) {
    for (std::size_t number = 0; number <= named; ++number) {
      outlets_.add<K, V>(context, number);
      if (context.is_connected(number)) connected_.push_back(outlets_.find<K, V>(number));
    }
  }

  void to_all(std::optional<K>&& key, std::optional<V>&& value, Stamp stamp) {
    if (connected_.empty()) return;
    for (std::size_t i = 0; i + 1 < connected_.size(); ++i) {
      if constexpr (is_copyable<K>() && is_copyable<V>()) {
        static_cast<Outlet<K, V>*>(connected_[i])->emit(key, value, stamp);
      } else {
        throw Error("a record that can only be moved must be forwarded to one child");
      }
    }
    static_cast<Outlet<K, V>*>(connected_.back())->emit(std::move(key), std::move(value), stamp);
  }

  void to_one(std::size_t outlet, std::optional<K>&& key, std::optional<V>&& value, Stamp stamp) {
    outlets_.find<K, V>(outlet)->emit(std::move(key), std::move(value), stamp);
  }

 private:
  OutletList outlets_;
  std::vector<OutletBase*> connected_;
};

}  // namespace detail

/// The context of a processor that `process<K, V>` placed.
template <class K, class V>
class ProcessorContext final : public BasicContext {
 public:
  /// To every child, with the timestamp and headers of the record in hand, or with the timer's time.
  void forward(std::optional<K> key, std::optional<V> value) {
    children_.to_all(std::move(key), std::move(value), stamp());
  }

  /// With the record's own headers and, unless it has none, its own timestamp.
  void forward(Record<K, V> record) {
    children_.to_all(std::move(record.key), std::move(record.value), stamp(record.timestamp, record.headers));
  }

  /// Only to the stream that `child(name)` returned. Throws SetupError if there is none.
  void forward_to(std::string_view child, std::optional<K> key, std::optional<V> value) {
    children_.to_one(outlet_of(child), std::move(key), std::move(value), stamp());
  }

  void forward_to(std::string_view child, Record<K, V> record) {
    children_.to_one(outlet_of(child), std::move(record.key), std::move(record.value),
                     stamp(record.timestamp, record.headers));
  }

 private:
  template <class, class, class, class>
  friend class detail::Process;

  ProcessorContext(detail::ProcessorCore& core, detail::OperatorContext& context, std::size_t children)
      : BasicContext(core), children_(context, children) {}

  detail::Children<K, V> children_;
};

/// What `process_values` gives its processor. Valid during that call.
template <class K, class V>
struct FixedKeyRecord {
  const std::optional<K>& key;
  std::optional<V> value{};
  Timestamp timestamp = no_time;
  Headers headers{};
};

/// The context of a processor that `process_values<V>` placed. Its output has the key of the record or timer
/// in hand, so forwarding from a punctuator throws Error.
template <class K, class V>
class ValueContext final : public BasicContext {
 public:
  /// To every child, with the timestamp and headers of the record in hand, or with the timer's time.
  void forward(std::optional<V> value) {
    const detail::Stamp in_hand = stamp();
    children_.to_all(key(), std::move(value), in_hand);
  }

  void forward(std::optional<V> value, Timestamp timestamp, const Headers& headers) {
    const detail::Stamp given = stamp(timestamp, headers);
    children_.to_all(key(), std::move(value), given);
  }

  /// Only to the stream that `child(name)` returned. Throws SetupError if there is none.
  void forward_to(std::string_view child, std::optional<V> value) {
    const detail::Stamp in_hand = stamp();
    children_.to_one(outlet_of(child), key(), std::move(value), in_hand);
  }

  void forward_to(std::string_view child, std::optional<V> value, Timestamp timestamp,
                  const Headers& headers) {
    const detail::Stamp given = stamp(timestamp, headers);
    children_.to_one(outlet_of(child), key(), std::move(value), given);
  }

 private:
  template <class, class, class, class>
  friend class detail::Process;

  ValueContext(detail::ProcessorCore& core, detail::OperatorContext& context, std::size_t children)
      : BasicContext(core), children_(context, children) {}

  [[nodiscard]] std::optional<K> key() const {
    if (key_ == nullptr)
      throw Error("a punctuator of process_values has no key to forward with: use process");
    return *key_;
  }

  detail::Children<K, V> children_;
  const std::optional<K>* key_ = nullptr;
};

}  // namespace millrace
