#pragma once

#include <string>
#include <typeinfo>

#include "millrace/proto/serde.hpp"
#include "millrace/proto/windowed.hpp"

namespace millrace::detail {

/// What non-template code needs to know about a key or value type in order to choose its serde.
struct SerdeType {
  /// Returns `chosen`, or else `inherited`, or else the type's default serde. If there is none, it throws a
  /// SetupError that names `user`, which is the store, topic or operator that needs the serde.
  [[nodiscard]] AnySerde resolve(const std::string& user, const AnySerde& chosen,
                                 const AnySerde& inherited = {}) const;

  const std::type_info* type;
  /// Returns an empty serde if the type has no default.
  AnySerde (*make_default)();
  bool is_arithmetic;
  bool is_windowed;
};

template <class T>
AnySerde make_default_serde() {
  if constexpr (HasDefaultSerde<T>) {
    return Serde<T>{DefaultSerde<T>{}};
  } else {
    return {};
  }
}

template <class T>
inline constexpr SerdeType serde_type{&typeid(T), make_default_serde<T>, std::is_arithmetic_v<T>,
                                      is_windowed<T>};

/// Refers to a serde in a user's options, which may be empty. Use it only as a function argument.
class SerdeOption {
 public:
  template <class T>
  SerdeOption(const Serde<T>& chosen) : chosen_(&chosen), type_(&serde_type<T>) {}

  [[nodiscard]] const AnySerde& get_chosen() const { return *chosen_; }
  [[nodiscard]] const SerdeType& get_type() const { return *type_; }

  /// As `SerdeType::resolve`.
  [[nodiscard]] AnySerde resolve(const std::string& user, const AnySerde& inherited) const;
  [[nodiscard]] AnySerde resolve(const std::string& user) const;

 private:
  const AnySerde* chosen_;
  const SerdeType* type_;
};

/// Refers to the arguments that configure a store. Use it only as a function argument.
struct StoreArguments {
  /// `Options` has the members of StoreOptions.
  template <class Options>
  StoreArguments(const std::string& store_name, const Options& options)
      : name(store_name), key(options.key_serde), value(options.value_serde), in_memory(options.in_memory) {}

  /// The arguments of `other` with another name.
  StoreArguments(const std::string& store_name, const StoreArguments& other)
      : name(store_name), key(other.key), value(other.value), in_memory(other.in_memory) {}

  /// Empty if the name is to be generated.
  const std::string& name;
  SerdeOption key;
  SerdeOption value;
  bool in_memory;
};

}  // namespace millrace::detail
