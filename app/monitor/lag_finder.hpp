#pragma once

#include <future>
#include <map>
#include <string>

#include "millrace/app/session.hpp"

namespace millrace::detail {

/// Finds how far a node's tasks are from their inputs' ends, without waiting long for the log.
class LagFinder {
 public:
  explicit LagFinder(const Session& session) : session_(session) {}

  /// For the tasks that the node has, and those without a node that it was the last to have. If the log is
  /// slow to answer, the ends are those of an earlier call, and `trouble` says so.
  std::map<TaskId, std::int64_t> find(const ControlState& state, const Layout& layout);

  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  using Ends = std::map<TopicPartition, Offset>;

  void update_ends(std::vector<TopicPartition> partitions);

  const Session& session_;
  Ends ends_;
  std::future<Ends> next_ends_;
  int late_calls_ = 0;
  std::string trouble_;
};

}  // namespace millrace::detail
