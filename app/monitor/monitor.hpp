#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "millrace/app/http/node_servers.hpp"
#include "millrace/app/monitor/liveness_check.hpp"
#include "millrace/app/monitor/sampler.hpp"
#include "millrace/app/monitor/workers.hpp"

namespace millrace::detail {

/// Samples a node's meters and, if the settings say so, serves docs/monitoring.md. It is made before the node
/// opens its log and destroyed after the node has left, so that the probes answer throughout.
class Monitor {
 public:
  /// Throws SetupError if it can't listen.
  explicit Monitor(const Settings& settings);

  /// Empty if it does not listen.
  [[nodiscard]] std::string url() const { return servers_.get_url(); }

  /// Call it once. Until then, all that needs the node gets status 503.
  void watch(Session session);

  /// Fails the readiness probe from now on.
  void begin_leaving() { is_leaving_ = true; }

 private:
  void handle(http::Request request, const http::Respond& respond);
  [[nodiscard]] http::Response probe(bool for_readiness) const;
  [[nodiscard]] http::Response answer(const http::Request& request) const;

  std::string application_;
  std::optional<Session> session_;
  std::optional<Sampler> sampler_;
  /// Empty if the node does not serve HTTP.
  std::optional<LivenessCheck> liveness_;
  /// Once it is set, the three above are there and do not change.
  std::atomic<bool> is_watching_ = false;
  std::atomic<bool> is_leaving_ = false;
  /// Apart, so that queries which wait for a task can't hold up the status that says why.
  Workers reports_{4};
  Workers queries_{16};
  /// Last, since its threads use the other members.
  http::NodeServers servers_;
};

}  // namespace millrace::detail
