#include <algorithm>
#include <cmath>

#include "millrace/app/monitor/pages.hpp"

namespace millrace::detail {
namespace {

struct Point {
  double lag = 0;
  double rate = 0;
  double epochs = 0;
  double latency_sum = 0;
  double latency_max = 0;
};

}  // namespace

http::Json history_page(const Session& session) {
  using http::Json;
  std::map<std::uint64_t, Point> points;
  std::uint64_t complete_until = std::numeric_limits<std::uint64_t>::max();
  const Survey survey = session.client.survey();
  for (const auto& [id, facts] : survey.facts) {
    const wire::Figures::History& history = facts.figures().history();
    for (int i = 0; i < history.time_size(); ++i) {
      Point& point = points[history.time(i)];
      point.lag += history.lag(i);
      point.rate += history.rate(i);
      point.epochs += history.epochs(i);
      point.latency_sum += history.latency_sum(i);
      point.latency_max = std::max(point.latency_max, history.latency_max(i));
    }
    if (!history.time().empty()) complete_until = std::min(complete_until, *history.time().rbegin());
  }
  points.erase(points.upper_bound(complete_until), points.end());
  return Json::object({{"points", Json::array(points, [](const auto& entry) {
                          const Point& point = entry.second;
                          const auto in_ms = [&](double seconds) {
                            return point.epochs > 0 ? Json{seconds * 1000} : Json{};
                          };
                          return Json::object({{"time", entry.first},
                                               {"lag", std::llround(point.lag)},
                                               {"rate", point.rate},
                                               {"latency_ms", in_ms(point.latency_sum / point.epochs)},
                                               {"worst_latency_ms", in_ms(point.latency_max)}});
                        })}});
}

}  // namespace millrace::detail
