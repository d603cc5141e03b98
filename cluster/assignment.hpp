#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace millrace::detail {

/// A node that can take tasks. Others refer to it by its index.
struct Candidate {
  std::uint32_t capacity = 1;
  std::string rack{};
  std::uint64_t generation = 0;
};

struct Placement {
  /// Empty if no node may run the task.
  std::optional<std::size_t> active{};
  std::vector<std::size_t> standbys{};

  bool operator==(const Placement&) const = default;
};

struct TaskToPlace {
  /// Numbered from 0. The tasks of one stage are taken to be equally heavy.
  std::size_t stage = 0;
  bool stateful = false;
  /// Only nodes of at least this generation may have it.
  std::uint64_t generation = 0;
  Placement current{};
  /// The nodes that hold its state.
  std::vector<std::size_t> warm{};
  /// It runs here only if it can run nowhere else.
  std::optional<std::size_t> avoid{};
};

/// Where each task belongs. Each node gets its share, by capacity, of every stage and of all tasks. A task
/// stays where it is unless that balance needs it elsewhere, and then prefers a warm node. Standbys are apart
/// from their active task and each other, in other racks where there are any.
std::vector<Placement> assign(std::span<const Candidate> nodes, std::span<const TaskToPlace> tasks,
                              std::size_t standbys);

}  // namespace millrace::detail
