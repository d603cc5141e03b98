#include "millrace/actors/operators/both.hpp"

namespace millrace::detail {

std::string get_pair_format(const AnySerde& first, const AnySerde& second) {
  return "(" + first.format() + ", " + second.format() + ")";
}

}  // namespace millrace::detail
