#pragma once

#include <chrono>

#include "millrace/proto/system_time.hpp"

namespace millrace::pipelines {

using Clock = std::chrono::steady_clock;
using detail::system_time;

}  // namespace millrace::pipelines
