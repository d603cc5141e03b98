#pragma once

#include <chrono>
#include <cstdint>
#include <millrace/millrace.hpp>
#include <string>

/// Adds each amount to its key's total and forwards that. Every ten seconds it forwards all totals.
struct Tally {
  using Context = millrace::ProcessorContext<std::string, std::int64_t>;

  millrace::KeyValueHandle<std::string, std::int64_t> totals;

  void init(Context& context) const {
    context.schedule(std::chrono::seconds{10}, millrace::TimeKind::wall,
                     [this, &context](millrace::Timestamp) {
                       context.store(totals).all(
                           [&](const std::string& key, std::int64_t total) { context.forward(key, total); });
                     });
  }

  void process(const millrace::Record<std::string, std::int64_t>& record, Context& context) const {
    if (!record.key || !record.value) return;
    context.forward(record.key, context.store(totals).edit(*record.key) += *record.value);
  }
};

inline millrace::Topology running_tally_topology() {
  millrace::Topology topology{"running-tally"};
  const auto totals = topology.key_value_store<std::string, std::int64_t>("totals");
  topology.stream<std::string, std::int64_t>("amounts")
      .process<std::string, std::int64_t>(Tally{totals}, totals)
      .to("tallies");
  return topology;
}
