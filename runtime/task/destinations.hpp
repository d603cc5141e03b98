#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "millrace/actors/outbox.hpp"
#include "millrace/runtime/task/environment.hpp"

namespace millrace::detail {

Destination destination_of(const TopicInfo& topic);

/// The topics that sinks may write. A sink can't wait for the network, so where topics are chosen for each
/// record, all are looked up when tasks start, and one that is newer than that costs its task a restart.
/// Thread-safe.
class Destinations {
 public:
  explicit Destinations(Environment environment);

  /// Blocks. Call before tasks start.
  void refresh();

  /// Throws Error if the topic is not known.
  Destination find(const std::string& topic);

  /// Returns the description on which `find` has based its results for `topic`, if it has given any.
  std::optional<TopicInfo> get_used_topic(const std::string& topic);

  /// Makes these topics known, if they exist. Blocks.
  void look_up(const std::vector<std::string>& names);

 private:
  Environment environment_;
  std::mutex mutex_;
  std::map<std::string, TopicInfo> known_;
  std::set<std::string> used_;
  std::set<std::string> missed_;
  /// Why the last lookup of a topic in `missed_` was rejected.
  std::map<std::string, std::string> lookup_errors_;
};

}  // namespace millrace::detail
