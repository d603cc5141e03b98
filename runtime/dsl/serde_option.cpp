#include "millrace/runtime/dsl/serde_option.hpp"

#include <fmt/core.h>

namespace millrace::detail {

AnySerde SerdeType::resolve(const std::string& user, const AnySerde& chosen,
                            const AnySerde& inherited) const {
  if (chosen) return chosen;
  if (inherited) return inherited;
  if (AnySerde serde = make_default()) return serde;
  throw SetupError(
      fmt::format("'{}' needs a serde for {}: specialise millrace::DefaultSerde, or pass a serde", user,
                  readable_name(*type)));
}

AnySerde SerdeOption::resolve(const std::string& user, const AnySerde& inherited) const {
  return type_->resolve(user, *chosen_, inherited);
}

AnySerde SerdeOption::resolve(const std::string& user) const { return type_->resolve(user, *chosen_); }

}  // namespace millrace::detail
