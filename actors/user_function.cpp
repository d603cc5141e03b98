#include "millrace/actors/user_function.hpp"

#include <fmt/core.h>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

void throw_unexpected_null(std::string_view part) {
  throw Error(fmt::format(
      "the record's {} is null, which the function can't take: declare that parameter as a std::optional",
      part));
}

}  // namespace millrace::detail
