#pragma once

#include <chrono>
#include <cstddef>

#include "millrace/actors/actor.hpp"

namespace millrace::detail {

/// The settings that the coordinating node applies to the whole cluster.
struct Policy {
  std::size_t standbys = 1;
  Micros first_back_off = std::chrono::milliseconds{100};
};

}  // namespace millrace::detail
