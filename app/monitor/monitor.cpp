#include "millrace/app/monitor/monitor.hpp"

#include <utility>

#include "millrace/app/monitor/dashboard.hpp"
#include "millrace/app/monitor/pages.hpp"
#include "millrace/runtime/log/stall_detector.hpp"

namespace millrace::detail {
namespace {

constexpr std::string_view live_path = "/health/live";
constexpr std::string_view ready_path = "/health/ready";
constexpr std::string_view store_path = "/api/v1/stores/";

bool is_public(std::string_view path) {
  return path == live_path || path == ready_path || dashboard_file(path) != nullptr;
}

http::Response ok(http::Json json) { return {.body = std::move(json).text()}; }

}  // namespace

Monitor::Monitor(const Settings& settings)
    : application_(settings.application_id),
      servers_(settings, is_public, [this](http::Request request, const http::Respond& respond) {
        handle(std::move(request), respond);
      }) {}

void Monitor::watch(Session session) {
  sampler_.emplace(session_.emplace(std::move(session)));
  const auto find_stall = [this, cycle_count = std::uint64_t{0}]() mutable -> std::optional<std::string> {
    if (const auto current = sampler_->get_cycle_count(); std::exchange(cycle_count, current) == current)
      return "its control thread does not respond";
    auto* detector = dynamic_cast<StallDetector*>(session_->log.get());
    return detector != nullptr ? detector->find_stall() : std::nullopt;
  };
  if (servers_.is_listening()) liveness_.emplace(find_stall, std::chrono::seconds{5});
  is_watching_ = true;
}

void Monitor::handle(http::Request request, const http::Respond& respond) {
  if (request.method != "GET") {
    http::Response refusal = http::failure(405, "this API only reads: use GET");
    refusal.headers.emplace_back("Allow", "GET, HEAD");
    return respond(refusal);
  }
  if (request.path == live_path || request.path == ready_path)
    return respond(probe(request.path == ready_path));
  if (const DashboardFile* file = dashboard_file(request.path)) return respond(response_with(*file));
  if (!is_watching_) return respond(http::failure(503, "the node is opening its log and its state"));
  Workers& workers = request.path.starts_with(store_path) ? queries_ : reports_;
  if (!workers.offer([this, request = std::move(request), respond] { respond(answer(request)); }))
    respond(http::failure(
        503, "the limit of " + std::to_string(Workers::most_waiting) + " waiting requests is reached"));
}

http::Response Monitor::probe(bool for_readiness) const {
  const bool is_watching = is_watching_;
  const Notices notices = is_watching ? session_->notices->read() : Notices{};
  if (notices.finished) return http::failure(503, "the node has stopped");
  if (const auto stall = is_watching ? liveness_->get_failure() : std::nullopt)
    return http::failure(503, "the node is stalled and needs a restart: " + *stall);
  if (for_readiness) {
    if (!notices.ready) return http::failure(503, "the node is joining, or restoring its first tasks");
    if (is_leaving_ || sampler_->is_leaving()) return http::failure(503, "the node is leaving");
    if (!notices.host) return http::failure(503, "the node can't write to its log");
  }
  return ok(http::Json::object({{"ok", true}}));
}

http::Response Monitor::answer(const http::Request& request) const try {
  const std::string& path = request.path;
  const Session& session = *session_;
  if (path == "/metrics")
    return {200, metrics_page(session, application_), "text/plain; version=0.0.4; charset=utf-8"};
  if (path == "/api/v1/status") return ok(status_page(session, application_));
  if (path == "/api/v1/history") return ok(history_page(session));

  session.client.check_running();
  const std::shared_ptr<const Layout> layout = session.notices->read().layout;
  if (!layout) return http::failure(503, "the node has yet to join its cluster");
  if (path == "/api/v1/topology") return ok(topology_page(*layout));
  if (path == "/api/v1/stores") return ok(stores_page(*layout));
  if (path.starts_with(store_path)) return ok(rows_page(session, path.substr(store_path.size()), request));
  return http::failure(404, "there is nothing at " + path);
} catch (const FormatError& error) {
  return http::failure(400, error.what());
} catch (const SetupError& error) {
  return http::failure(404, error.what());
} catch (...) {
  return http::failure(503, current_exception_text());
}

}  // namespace millrace::detail
