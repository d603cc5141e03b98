#pragma once

#include <cstddef>

namespace millrace::detail {

using NodeId = std::size_t;

/// One outlet of one operator.
struct Link {
  NodeId node = 0;
  std::size_t outlet = 0;
  /// An outlet's children get a record in this order. 0 until a step, or `to_stream`, takes a turn.
  std::size_t turn = 0;
};

}  // namespace millrace::detail
