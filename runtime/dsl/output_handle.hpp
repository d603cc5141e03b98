#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "millrace/proto/any_serde.hpp"
#include "millrace/proto/copyable.hpp"
#include "millrace/runtime/dsl/link.hpp"

namespace millrace::detail {

class Graph;

/// An operator's outlet in a topology that is being built, and what is known about its records. Stream, Table
/// and the other DSL classes add the key and value types to it. Its special members are defined out of line,
/// so that users' translation units do not compile them.
struct OutputHandle {
  OutputHandle();
  OutputHandle(const OutputHandle& other);
  OutputHandle(OutputHandle&& other) noexcept;
  OutputHandle& operator=(const OutputHandle& other);
  OutputHandle& operator=(OutputHandle&& other) noexcept;
  ~OutputHandle();

  /// Has the planner reject a fork at this outlet if records of K and V can't be copied.
  template <class K, class V>
  void declare_record_type() const {
    if constexpr (!is_copyable<K>() || !is_copyable<V>()) mark_move_only();
  }
  void mark_move_only() const;

  /// Renames the operator that has this outlet. Throws SetupError if `name` is in use.
  void rename_operator(const std::string& name) const;

  std::shared_ptr<Graph> graph;
  Link link;
  /// The topic or store that the data last came from. Generated store names start with it.
  std::string name_prefix;
  /// The keys have changed since the records were last partitioned.
  bool rekeyed = false;
  /// Each is empty unless it was chosen upstream.
  AnySerde key_serde;
  AnySerde value_serde;
};

/// Returns `handle` with each of these serdes that is not empty.
OutputHandle override_serdes(const OutputHandle& handle, const AnySerde& key_serde,
                             const AnySerde& value_serde);

/// The parts of a record that an operator replaces. A replaced part loses the serde that was chosen upstream.
enum class RecordChange : std::uint8_t { none, key, value, key_and_value };

}  // namespace millrace::detail
