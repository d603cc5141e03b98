#include "millrace/actors/operators/peek.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace millrace::detail {

void print_record(const std::string& label, const std::string& key, const std::string& value) {
  fmt::print("{}{}, {}\n", label.empty() ? "" : "[" + label + "]: ", key, value);
  std::fflush(stdout);
}

}  // namespace millrace::detail
