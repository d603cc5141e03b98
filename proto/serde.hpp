#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <vector>

#include "millrace/proto/any_serde.hpp"
#include "millrace/proto/bytes.hpp"
#include "millrace/proto/copyable.hpp"
#include "millrace/proto/errors.hpp"
#include "millrace/proto/topic_use.hpp"
#include "millrace/proto/type_erasure.hpp"

namespace millrace {

/// Turns a T into bytes and back. Its functions are called from several threads at once, and never see a
/// null. `write` appends to the string. `read` throws, saying why, if the bytes are not a T.
/// An optional `format()` names the byte layout, which a redeploy may not change; the default is the type's
/// name. With an optional `on_topic(const TopicUse&)`, users' topics get the serde that it returns, and
/// stores and repartition topics get this one or, if there is a `stored()`, that one.
template <class S, class T>
concept SerdeOf = requires(const S& serde, const T& value, std::string& out, std::string_view bytes) {
  serde.write(value, out);
  { serde.read(bytes) } -> std::convertible_to<T>;
};

/// The serde that T gets where none is chosen. Specialise it for your own types.
template <class T>
struct DefaultSerde {};

template <class T>
concept HasDefaultSerde = SerdeOf<DefaultSerde<T>, T>;

using Bytes = std::vector<std::byte>;

namespace detail {

[[noreturn]] void throw_wrong_size(std::string_view kind, std::size_t expected, std::string_view bytes);

/// For example, "int64" for the kind "int" and a size of 8 bytes.
std::string get_number_format(const char* kind, std::size_t size);

template <class T>
concept ProtobufMessage = requires(T message, std::string* out) {
  message.AppendToString(out);
  message.ParseFromArray(nullptr, 0);
  message.GetTypeName();
};

}  // namespace detail

template <>
struct DefaultSerde<std::string> {
  static std::string format() { return "string"; }
  static void write(const std::string& value, std::string& out) { out.append(value); }
  static std::string read(std::string_view bytes) { return std::string{bytes}; }
};

template <>
struct DefaultSerde<Bytes> {
  static std::string format() { return "bytes"; }
  static void write(const Bytes& value, std::string& out);
  static Bytes read(std::string_view bytes);
};

/// Big-endian, as Java writes a Boolean, Byte, Short, Integer or Long.
template <std::integral T>
struct DefaultSerde<T> {
  static std::string format() { return detail::get_number_format("int", sizeof(T)); }
  static void write(T value, std::string& out) {
    append_big_endian<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>>(out, value);
  }
  static T read(std::string_view bytes) {
    if (bytes.size() != sizeof(T)) detail::throw_wrong_size("integer", sizeof(T), bytes);
    return ByteReader{bytes}.big_endian<T>();
  }
};

/// IEEE 754, big-endian, as Java writes a Float or Double.
template <class T>
  requires std::same_as<T, float> || std::same_as<T, double>
struct DefaultSerde<T> {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  static std::string format() { return detail::get_number_format("float", sizeof(T)); }
  static void write(T value, std::string& out) { append_big_endian(out, std::bit_cast<Bits>(value)); }
  static T read(std::string_view bytes) {
    if (bytes.size() != sizeof(T)) detail::throw_wrong_size("float", sizeof(T), bytes);
    return std::bit_cast<T>(ByteReader{bytes}.big_endian<Bits>());
  }
};

template <detail::ProtobufMessage T>
struct DefaultSerde<T> {
  static std::string format() { return "protobuf " + std::string{T{}.GetTypeName()}; }
  static void write(const T& message, std::string& out) {
    if (!message.IsInitialized() || !message.AppendToString(&out)) {
      throw FormatError("a " + std::string{message.GetTypeName()} +
                        " lacks a required field or is too large");
    }
  }
  static T read(std::string_view bytes) {
    T message;
    if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      throw FormatError("the bytes are not a Protobuf message of type " + std::string{message.GetTypeName()});
    }
    return message;
  }
};

template <class T>
class Serde;

namespace detail {

/// Implements SerdeFunctions for the serde class S and the value type T.
template <class T, class S>
struct SerdeAdapter {
  static std::string get_format([[maybe_unused]] const void* serde) {
    if constexpr (requires(const S& typed) { typed.format(); }) {
      return std::string{static_cast<const S*>(serde)->format()};
    } else {
      return readable_name(typeid(S));
    }
  }
  // GCC may inline these two speculatively where another type's are called, and then warns about array
  // bounds.
  [[gnu::noinline]] static void write(const void* serde, const void* value, std::string& out) {
    static_cast<const S*>(serde)->write(*static_cast<const T*>(value), out);
  }
  [[gnu::noinline]] static void read(const void* serde, std::string_view bytes, void* value) {
    T result = static_cast<const S*>(serde)->read(bytes);
    static_cast<std::optional<T>*>(value)->emplace(std::move(result));
  }
  static std::size_t get_window_bytes(const void* serde) {
    return static_cast<const S*>(serde)->window_bytes();
  }
  static AnySerde make_topic_serde(const void* serde, const TopicUse& use) {
    return Serde<T>{static_cast<const S*>(serde)->on_topic(use)};
  }
  static AnySerde make_stored_serde(const void* serde) {
    return Serde<T>{static_cast<const S*>(serde)->stored()};
  }
  static AnySerde make_text_serde(const void* serde) {
    return Serde<T>{static_cast<const S*>(serde)->text()};
  }
  static std::string get_layout(const void* serde) {
    return std::string{static_cast<const S*>(serde)->layout()};
  }
  static void transcode(const AnySerde& reader, const AnySerde& writer, std::string_view bytes,
                        std::string& out) {
    std::optional<T> value;
    reader.read_optional(bytes, value);
    writer.write_value(std::addressof(*value), out);
  }

  static consteval SerdeFunctions make_functions() {
    constexpr bool is_verbatim = std::same_as<S, DefaultSerde<std::string>>;
    SerdeFunctions functions{
        .value_type = &typeid(T),
        .is_verbatim = is_verbatim,
        .is_built_in = is_verbatim || (std::is_arithmetic_v<T> && std::same_as<S, DefaultSerde<T>>),
        .destroy = delete_object<S>,
        .get_format = get_format,
        .write = write,
        .read = read,
        .transcode = transcode};
    if constexpr (requires(const S& serde) { serde.window_bytes(); })
      functions.get_window_bytes = get_window_bytes;
    if constexpr (requires(S& serde) { serde.on_topic(TopicUse{}); }) {
      functions.make_topic_serde = make_topic_serde;
      if constexpr (requires(S& serde) { serde.stored(); }) functions.make_stored_serde = make_stored_serde;
      if constexpr (requires(S& serde) { serde.text(); }) functions.make_text_serde = make_text_serde;
      if constexpr (requires(S& serde) { serde.layout(); }) functions.get_layout = get_layout;
    }
    return functions;
  }
};

template <class T, class S>
inline constexpr SerdeFunctions serde_functions = SerdeAdapter<T, S>::make_functions();

}  // namespace detail

/// Holds any serde of T, or none. Copies share the serde, and any thread may use them. An empty one may only
/// be tested, or asked for `otherwise`.
template <class T>
class Serde : public detail::AnySerde {
 public:
  Serde() = default;

  template <class S>
    requires(!std::same_as<S, Serde> && SerdeOf<S, T>)
  Serde(S serde) : AnySerde(new S(std::move(serde)), detail::serde_functions<T, S>) {}

  /// Restores the static type. Throws SetupError if `serde` has another value type. The constraint excludes
  /// the serdes of other types, which derive from AnySerde.
  template <std::same_as<detail::AnySerde> Any>
  Serde(const Any& serde) : AnySerde(serde, typeid(T)) {}

  /// This serde, or else the other, or else T's default, or else none.
  [[nodiscard]] Serde otherwise(const Serde& other = {}) const {
    if (*this) return *this;
    if constexpr (HasDefaultSerde<T>) {
      if (!other) return DefaultSerde<T>{};
    }
    return other;
  }

  /// The serde for a user's topic. This one is for stores and repartition topics.
  [[nodiscard]] Serde on_topic(const TopicUse& use) const { return get_topic_serde(use); }

  void write(const T& value, std::string& out) const { write_value(std::addressof(value), out); }

  [[nodiscard]] T read(std::string_view bytes) const {
    if constexpr (std::same_as<T, std::string>) {
      if (is_built_in()) return T{bytes};
    }
    std::optional<T> value;
    read_optional(bytes, value);
    return std::move(*value);
  }

  /// The value's bytes, valid while both the value and `scratch` are left unchanged.
  std::string_view view(const T& value, std::string& scratch) const { return view_value(value, scratch); }

  NullableBytes view_nullable(const std::optional<T>& value, std::string& scratch) const {
    return view_optional(value, scratch);
  }

  void read_nullable(NullableBytes bytes, std::optional<T>& value) const { read_optional(bytes, value); }

  /// A copy, made through bytes if T can only be moved.
  [[nodiscard]] T clone(const T& value) const {
    if constexpr (detail::is_copyable<T>()) {
      return value;
    } else {
      std::string scratch;
      return read(view(value, scratch));
    }
  }
};

}  // namespace millrace
