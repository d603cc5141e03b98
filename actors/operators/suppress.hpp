#pragma once

#include <optional>
#include <string>
#include <utility>

#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/actors/operators/suppress_buffer.hpp"
#include "millrace/actors/operators/unary.hpp"
#include "millrace/proto/windowed.hpp"

namespace millrace::detail {

/// Holds a table's updates back, and sends on only each key's latest.
template <class K, class V>
class Suppress final : public Unary<Suppress<K, V>, K, V> {
 public:
  Suppress(OperatorContext& context, Serde<K> key_serde, Serde<V> serde, const SuppressRules& rules)
      : Suppress::Unary(context),
        until_window_closes_(rules.until_window_closes),
        key_bytes_(std::move(key_serde)),
        serde_(std::move(serde)),
        buffer_(context, rules),
        out_(context) {}

  void handle(const Item<K, V>& item) {
    Timestamp from = item.stamp.timestamp;
    if constexpr (is_windowed<K>) {
      if (until_window_closes_) from = item.key->end;
    }
    buffer_.put(key_bytes_(*item.key), serde_.view_nullable(item.value, scratch_), from, item.stamp);
    send_releases();
  }

  void end_tick() override {
    buffer_.end_tick();
    send_releases();
    buffer_.publish_next_release();
  }

 private:
  void send_releases() {
    while (const auto released = buffer_.next_release()) {
      this->context_.attempt_for(released->stamp.trace, [&] {
        std::optional<V> value;
        serde_.read_nullable(released->value, value);
        out_.emit(key_bytes_.read(released->key), std::move(value), released->stamp);
      });
    }
  }

  bool until_window_closes_;
  KeyBytes<K> key_bytes_;
  Serde<V> serde_;
  SuppressBuffer buffer_;
  Outlet<K, V> out_;
  std::string scratch_;
};

}  // namespace millrace::detail
