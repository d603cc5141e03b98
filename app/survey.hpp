#pragma once

#include <span>
#include <vector>

#include "millrace/app/status.hpp"
#include "millrace/cluster/client.hpp"

// What a survey of the cluster tells.
namespace millrace::detail {

Status status_of(const Survey& survey);

/// Empty if the member did not answer, or has yet to take a sample.
const wire::Figures& figures_of(const Survey& survey, const std::string& member);

/// Whether the tasks have committed all before these ends. Throws HaltedError if a task is halted, and Error
/// if they have not and are paused.
bool has_committed(const Survey& survey, std::span<const TopicPartition> partitions,
                   std::span<const Offset> ends);

/// Whether every node's global tables hold all before these ends.
bool all_have_read(const Survey& survey, std::span<const TopicPartition> partitions,
                   std::span<const Offset> ends);

}  // namespace millrace::detail
