#pragma once

#include <sstream>
#include <string>

#include "millrace/actors/operators/unary.hpp"

namespace millrace::detail {

template <class K, class V, class F>
class Peek final : public Unary<Peek<K, V, F>, K, V> {
 public:
  Peek(OperatorContext& context, F function)
      : Peek::Unary(context), function_(std::move(function)), out_(context) {}

  void handle(Item<K, V>& item) {
    call(function_, item.key, std::as_const(item.value));
    out_.emit(std::move(item));
  }

 private:
  F function_;
  Outlet<K, V> out_;
};

template <class T>
concept Printable = requires(std::ostream& out, const T& value) { out << value; } ||
                    requires(const T& message) { message.ShortDebugString(); };

template <Printable T>
std::string text_of(const std::optional<T>& value) {
  if (!value) return "null";
  if constexpr (requires { value->ShortDebugString(); }) {
    return value->ShortDebugString();
  } else {
    return (std::ostringstream{} << *value).str();
  }
}

/// Writes one whole line to standard output, whatever other threads print.
void print_record(const std::string& label, const std::string& key, const std::string& value);

}  // namespace millrace::detail
