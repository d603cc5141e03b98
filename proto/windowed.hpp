#pragma once

#include <chrono>
#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/proto/record.hpp"
#include "millrace/proto/serde.hpp"

namespace millrace {

/// The key of a windowed table. Tumbling and hopping windows exclude `end`; sliding windows and sessions
/// include it. It prints as `key@start-end`.
template <class K>
struct Windowed {
  K key{};
  Timestamp start = 0;
  Timestamp end = 0;

  auto operator<=>(const Windowed&) const = default;
};

template <class K>
  requires requires(std::ostream& out, const K& key) { out << key; }
std::ostream& operator<<(std::ostream& out, const Windowed<K>& window) {
  return out << window.key << '@' << window.start << '-' << window.end;
}

namespace detail {

template <class K>
inline constexpr bool is_windowed = false;
template <class K>
inline constexpr bool is_windowed<Windowed<K>> = true;

/// Takes a timestamp off the end of a windowed key. Throws FormatError if the key is too short.
Timestamp take_window_time(std::string_view& bytes);

}  // namespace detail

/// Kafka Streams' bytes for a tumbling, hopping or sliding window: the key, then the start. The end is not
/// written, so reading needs the windows' size.
template <class K>
class TimeWindowedSerde {
 public:
  explicit TimeWindowedSerde(std::chrono::milliseconds size, Serde<K> inner = DefaultSerde<K>{})
      : size_(size.count()), inner_(std::move(inner)) {}

  [[nodiscard]] std::string format() const {
    return inner_.format() + " in windows of " + std::to_string(size_) + " ms";
  }
  [[nodiscard]] std::size_t window_bytes() const { return inner_.window_bytes() + sizeof(Timestamp); }
  [[nodiscard]] TimeWindowedSerde on_topic(const TopicUse& use) const {
    return TimeWindowedSerde{std::chrono::milliseconds{size_}, inner_.on_topic(use)};
  }

  void write(const Windowed<K>& window, std::string& out) const {
    inner_.write(window.key, out);
    append_big_endian(out, window.start);
  }

  [[nodiscard]] Windowed<K> read(std::string_view bytes) const {
    const Timestamp start = detail::take_window_time(bytes);
    return {inner_.read(bytes), start, shifted(start, size_)};
  }

 private:
  std::int64_t size_;
  Serde<K> inner_;
};

/// Kafka Streams' bytes for a session: the key, the end, then the start.
template <class K>
class SessionWindowedSerde {
 public:
  explicit SessionWindowedSerde(Serde<K> inner) : inner_(std::move(inner)) {}
  SessionWindowedSerde() : inner_(DefaultSerde<K>{}) {}

  [[nodiscard]] std::string format() const { return inner_.format() + " in sessions"; }
  [[nodiscard]] std::size_t window_bytes() const { return inner_.window_bytes() + (2 * sizeof(Timestamp)); }
  [[nodiscard]] SessionWindowedSerde on_topic(const TopicUse& use) const {
    return SessionWindowedSerde{inner_.on_topic(use)};
  }

  void write(const Windowed<K>& window, std::string& out) const {
    inner_.write(window.key, out);
    append_big_endian(out, window.end);
    append_big_endian(out, window.start);
  }

  [[nodiscard]] Windowed<K> read(std::string_view bytes) const {
    const Timestamp start = detail::take_window_time(bytes);
    const Timestamp end = detail::take_window_time(bytes);
    return {inner_.read(bytes), start, end};
  }

 private:
  Serde<K> inner_;
};

/// A windowed aggregate hands its own serde downstream. Where there is none, this one serves, since it holds
/// both ends.
template <HasDefaultSerde K>
struct DefaultSerde<Windowed<K>> : SessionWindowedSerde<K> {};

}  // namespace millrace
