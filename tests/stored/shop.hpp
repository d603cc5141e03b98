#pragma once

#include <atomic>
#include <memory>

#include "millrace/app/node.hpp"
#include "millrace/runtime/dsl/topology.hpp"

namespace rig {

/// Makes `shop` fail, so that the fixtures hold dead letters and records that wait in a repartition topic.
struct Mischief {
  std::atomic<bool> rejects_words = false;
  std::atomic<bool> halts_behind_repartition = false;
};

/// The application "shop", with a store of each kind. It writes every result to the topic 'out', under the
/// name of its step. The fixtures were written with it, so only add to it together with a new fixture.
millrace::Topology shop(const std::shared_ptr<Mischief>& mischief);

}  // namespace rig
