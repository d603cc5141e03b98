#pragma once

#include <millrace/millrace.hpp>
#include <string>

#include "http_client.hpp"

/// Each order's key is its customer, whose name is at `SERVICE/KEY`. The client must outlive the node.
inline millrace::Topology look_up_topology(HttpClient& http, const std::string& service) {
  using namespace std::chrono_literals;

  const auto add_name = [&http, service](const std::string& customer, const std::string& order,
                                         const millrace::Reply<std::string>& reply) {
    http.get(service, customer, [order, reply](long status, const std::string& body) {
      if (status == 200) return reply(order + " for " + body);
      if (status == 404) return reply(order + " for an unknown customer");
      reply.fail("status " + std::to_string(status) + ": " + body);
    });
  };

  millrace::Topology topology{"look-up"};
  topology.stream<std::string, std::string>("orders")
      .map_async<std::string>(add_name, {.max_in_flight = 64, .timeout = 2s, .retries = 5, .back_off = 20ms})
      .to("named-orders");
  return topology;
}
