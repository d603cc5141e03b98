#pragma once

#include <functional>
#include <string>

#include "millrace/app/node.hpp"
#include "millrace/runtime/dsl/topology.hpp"

// The tests' topologies. Each is named `id`, and reads and writes the topics ID-in, ID-out and so on.
namespace rig {

using Hook = std::function<void(const std::string& value)>;

/// How `tally` differs from its plain form.
struct Variant {
  /// Called by the operator 'inspect' with each value.
  Hook hook{};
  std::string store = "tallies";
  bool extra_filter = false;
  /// Also counts by value, in the store 'by-value' and the topic ID-by-value.
  bool by_value = false;
  /// Its store keeps each key's last value instead.
  bool last_value = false;
  /// Also reads the table ID-other, and with `joins` looks each record up in it, in the store 'lookup'.
  bool reads_table = false;
  bool joins = false;
  /// Reads every topic ID-in*.
  bool pattern = false;
};

/// Copies ID-in to ID-out, and counts its records by key.
millrace::Topology tally(const std::string& id, const Variant& variant = {});

/// Counts the words of ID-in into the store 'counts' and the topic ID-counts. Also re-keys each line by its
/// first word, joins it with the table ID-other, and writes "REGION LINE" to ID-out.
millrace::Topology words_and_regions(const std::string& id, const Hook& hook = {});

/// Keeps ID-in in a store of each kind: 'latest', 'versions', 'windows' of 10 s, and 'sessions' with a gap of
/// 1 s.
millrace::Topology timelines(const std::string& id);

/// Reads numbers from ID-in, and writes their halves to ID-out.
millrace::Topology halves(const std::string& id);

}  // namespace rig
