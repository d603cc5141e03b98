#include "millrace/runtime/dsl/suppress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "millrace/runtime/dsl/checked_span.hpp"
#include "millrace/runtime/dsl/graph_builder.hpp"
#include "millrace/runtime/dsl/upstream_windows.hpp"

namespace millrace::detail {
namespace {

/// Waits as long as the slowest of them.
std::optional<WindowClosing> slowest(const std::vector<WindowClosing>& closings) {
  if (closings.empty()) return std::nullopt;
  WindowClosing all = closings.front();
  for (const WindowClosing& each : closings) {
    all.wait = std::max(all.wait, each.wait);
    all.window_size = std::max(all.window_size, each.window_size);
    all.kept_longer = std::max(all.kept_longer, each.kept_longer);
    all.idle_timeout =
        all.idle_timeout == 0 || each.idle_timeout == 0 ? 0 : std::max(all.idle_timeout, each.idle_timeout);
  }
  all.is_final &= closings.size() == 1;
  return all;
}

std::int64_t checked_cap(std::optional<std::int64_t> max_records) {
  if (max_records && *max_records < 1) {
    throw SetupError(fmt::format("suppress's max_records must be at least 1, but is {}", *max_records));
  }
  return max_records.value_or(SuppressRules{}.max_records);
}

struct SuppressSpec {
  /// The end of a generated store name.
  std::string name;
  SuppressRules rules;
  /// Of the windows that come out, if any do.
  std::optional<WindowClosing> closing;
};

OutputHandle add_suppress_operator(const OutputHandle& table, const SuppressSpec& spec,
                                   const StoreArguments& store, const SuppressSupplier& supplier) {
  const std::string name = Graph::stable_name(store.name, table.name_prefix, spec.name);
  const AnySerde keys = store.key.resolve(name, table.key_serde);
  const AnySerde values = store.value.resolve(name, table.value_serde);
  OutputHandle output =
      add_stateful_operator(table,
                            {.kind = "suppress",
                             .make = supplier.bind(keys, values, spec.rules),
                             .needs_every_update = true,
                             .clocked = true,
                             .delays_records = true,
                             .watches_lag = spec.rules.idle_timeout > 0,
                             .closing = spec.closing},
                            {.name = name,
                             .format = "updates held " + spec.name + ", " + get_record_format(keys, values),
                             .in_memory = store.in_memory});
  return set_serdes(std::move(output), keys, values);
}

}  // namespace

OutputHandle add_suppress(const OutputHandle& table, const UntilWindowCloses& until,
                          const StoreArguments& store, const SuppressSupplier& supplier) {
  const std::vector<WindowClosing> upstream = closings_upstream(table);
  std::optional<WindowClosing> closing = slowest(upstream);
  if (!closing) {
    throw SetupError("suppress(UntilWindowCloses) needs a windowed aggregate upstream, whose grace it takes");
  }
  const bool is_already_final = std::exchange(closing->is_final, true);
  for (const WindowClosing& each : upstream) *each.is_awaited |= !each.is_final && each.wait == closing->wait;
  const SuppressSpec spec{.name = "until-window-closes",
                          .rules = {.wait = closing->wait,
                                    .until_window_closes = true,
                                    .window_size = closing->window_size,
                                    .idle_timeout = closing->idle_timeout,
                                    .max_records = checked_cap(until.max_records)},
                          .closing = closing};
  return is_already_final ? table : add_suppress_operator(table, spec, store, supplier);
}

OutputHandle add_suppress(const OutputHandle& table, const UntilTimeLimit& until, const StoreArguments& store,
                          const SuppressSupplier& supplier) {
  const SuppressRules rules{.wait = checked_span("suppress's limit", until.limit, 0),
                            .idle_timeout = checked_span("suppress's idle_timeout", until.idle_timeout, 0),
                            .max_records = checked_cap(until.max_records),
                            .emits_early_when_full = until.when_full == WhenFull::emit_early};
  std::optional<WindowClosing> closing = slowest(closings_upstream(table));
  if (closing) {
    // A window's last update now comes that much later.
    closing->wait = shifted(closing->wait, rules.wait);
    closing->is_awaited = std::make_shared<bool>(false);
  }
  return add_suppress_operator(table, {.name = "until-time-limit", .rules = rules, .closing = closing}, store,
                               supplier);
}

}  // namespace millrace::detail
