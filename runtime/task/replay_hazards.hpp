#pragma once

#include "millrace/runtime/task/layout.hpp"

// Determines from a plan what the replay of a dead letter could damage.
namespace millrace::detail {

/// Whether the source's records become a table's rows: it is a table, or it feeds `to_table`.
bool is_table_input(const Plan& plan, NodeId source);

/// An empty `failed_operator` stands for a record that no operator has seen.
ReplayHazards find_replay_hazards(const Layout& layout, std::string_view topic,
                                  std::string_view failed_operator);

/// Returns the plan's dead-letter settings with `application` and `find_hazards` set.
DeadLetters make_dead_letter_policy(std::shared_ptr<const Layout> layout);

}  // namespace millrace::detail
