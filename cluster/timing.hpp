#pragma once

#include <algorithm>
#include <chrono>

#include "millrace/actors/actor.hpp"

namespace millrace::detail {

namespace timing {

using std::chrono::milliseconds;

/// How often a member reports over the network, and looks at its deadlines.
inline constexpr Micros tick = milliseconds{500};
/// How often members and the coordinator write to the control topic, unless they are alone.
inline constexpr Micros heartbeat = milliseconds{1000};
/// How long after beginning a transaction that committed a member may answer queries. The tasks of one that
/// may be alive are granted again only this long after its fence.
inline constexpr Micros lease = milliseconds{2000};
/// A node that is unheard for this long is replaced.
inline constexpr Micros silence = milliseconds{3500};
/// So is one whose transaction has not finished after this long, if another can work.
inline constexpr Micros stall = milliseconds{5000};

}  // namespace timing

/// Counts the time in which this process ran, so that a node that was frozen does not wake to find everyone
/// else silent. It must be read at least once a tick.
class AwakeClock {
 public:
  Micros read(Micros steady) {
    awake_ += std::min(steady - last_, 2 * timing::tick);
    last_ = steady;
    return awake_;
  }

 private:
  Micros last_{0};
  Micros awake_{0};
};

}  // namespace millrace::detail
