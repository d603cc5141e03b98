#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <typeinfo>

#include "millrace/proto/bytes.hpp"
#include "millrace/proto/topic_use.hpp"

namespace millrace::detail {

class AnySerde;

/// The operations of one serde class on one value type T. `serde` points to an instance of that class.
struct SerdeFunctions {
  const std::type_info* value_type = nullptr;
  /// The class is the default serde of `std::string`, whose bytes are the value itself.
  bool is_verbatim = false;
  bool is_built_in = false;

  void (*destroy)(const void* serde) = nullptr;
  std::string (*get_format)(const void* serde) = nullptr;
  /// `value` points to a T.
  void (*write)(const void* serde, const void* value, std::string& out) = nullptr;
  /// `value` points to a `std::optional<T>`.
  void (*read)(const void* serde, std::string_view bytes, void* value) = nullptr;

  // Each of these is null if the class lacks the corresponding member.
  std::size_t (*get_window_bytes)(const void* serde) = nullptr;
  AnySerde (*make_topic_serde)(const void* serde, const TopicUse& use) = nullptr;
  AnySerde (*make_stored_serde)(const void* serde) = nullptr;
  AnySerde (*make_text_serde)(const void* serde) = nullptr;
  std::string (*get_layout)(const void* serde) = nullptr;

  /// Reads a T with `reader` and appends it to `out` with `writer`.
  void (*transcode)(const AnySerde& reader, const AnySerde& writer, std::string_view bytes,
                    std::string& out) = nullptr;
};

/// The base class of `Serde<T>`: a serde whose value type is known only at run time, or no serde. Its special
/// members are defined out of line, so that users' translation units do not compile them.
class AnySerde {
 public:
  AnySerde();
  AnySerde(const AnySerde& other);
  AnySerde(AnySerde&& other) noexcept;
  AnySerde& operator=(const AnySerde& other);
  AnySerde& operator=(AnySerde&& other) noexcept;
  ~AnySerde();

  explicit operator bool() const { return static_cast<bool>(serde_); }

  /// False for an empty serde.
  [[nodiscard]] bool has_value_type(const std::type_info& type) const;

  [[nodiscard]] const std::type_info& get_value_type() const { return *functions_->value_type; }

  /// The serde for a user's topic. This one is for stores and repartition topics.
  [[nodiscard]] AnySerde get_topic_serde(const TopicUse& use) const;

  /// Null if topics and stores get the same bytes.
  [[nodiscard]] std::shared_ptr<const Forms> forms() const;

  [[nodiscard]] std::string format() const;

  /// It is Millrace's own for a string or a number, so writing is quick and never throws.
  [[nodiscard]] bool is_built_in() const { return is_built_in_; }

  /// How many bytes at the end of a key play no part in choosing its partition: those of a window.
  [[nodiscard]] std::size_t window_bytes() const;

  /// Appends the bytes of `*value`, which must have the serde's value type, to `out`.
  void write_value(const void* value, std::string& out) const { functions_->write(serde_.get(), value, out); }

  /// Reads a value from `bytes`, and appends it to `out`. Throws whatever the serde throws for invalid bytes.
  void reserialize(std::string_view bytes, std::string& out) const {
    functions_->transcode(*this, *this, bytes, out);
  }

  // In these templates, T must be the serde's value type.

  /// The value's bytes, valid while both the value and `scratch` are left unchanged.
  template <class T>
  std::string_view view_value(const T& value, std::string& scratch) const {
    if constexpr (std::same_as<T, std::string>) {
      if (is_verbatim_) return value;
    }
    scratch.clear();
    write_value(std::addressof(value), scratch);
    return scratch;
  }

  template <class T>
  NullableBytes view_optional(const std::optional<T>& value, std::string& scratch) const {
    return value ? NullableBytes{view_value(*value, scratch)} : std::nullopt;
  }

  template <class T>
  void read_optional(NullableBytes bytes, std::optional<T>& value) const {
    if (!bytes) return value.reset();
    if constexpr (std::same_as<T, std::string>) {
      if (is_verbatim_) return static_cast<void>(value.emplace(*bytes));
    }
    functions_->read(serde_.get(), *bytes, &value);
  }

 protected:
  /// Takes ownership of `serde`. `functions` must have static storage duration.
  AnySerde(const void* serde, const SerdeFunctions& functions);

  /// Copies `other`. Throws SetupError unless it is empty or its value type is `expected_type`.
  AnySerde(const AnySerde& other, const std::type_info& expected_type);

 private:
  struct TopicForms;

  void add_topic_forms();

  std::shared_ptr<const void> serde_;
  const SerdeFunctions* functions_ = nullptr;
  std::shared_ptr<const TopicForms> forms_;
  bool is_verbatim_ = false;
  bool is_built_in_ = false;
};

std::string readable_name(const std::type_info& type);

}  // namespace millrace::detail
