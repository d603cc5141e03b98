#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "millrace/runtime/dsl/topology.hpp"

/// Reports each order that is not paid within five minutes, even if no more input comes. Both topics are
/// keyed by the order's id. A payment that arrives too late to be counted goes to a topic of its own.
inline millrace::Topology unpaid_orders() {
  using namespace std::chrono_literals;
  millrace::Topology topology{"unpaid-orders"};
  const auto orders = topology.stream<std::string, std::string>("orders");
  const auto payments = topology.stream<std::string, std::string>("payments");

  const auto unless_paid = [](const std::string& order, const std::optional<std::string>& payment) {
    return payment ? std::nullopt : std::optional{order};
  };
  const auto joined =
      orders.left_join(payments, unless_paid, {.after = 5min, .grace = 30s, .idle_timeout = 10s});
  joined.filter([](const std::optional<std::string>& order) { return order.has_value(); })
      .to("unpaid-orders");
  joined.late_right().to("late-payments");
  return topology;
}
