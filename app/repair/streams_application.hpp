#pragma once

#include <map>
#include <string>
#include <vector>

#include "millrace/app/repair/ranges.hpp"

namespace millrace::detail {

/// What a stopped Kafka Streams application has left in the log.
struct StreamsApplication {
  struct Topic {
    TopicInfo info;
    /// Of a changelog, all that it holds; of a repartition, what is yet to be read. Past open transactions.
    std::vector<Range> ranges;
  };

  /// Throws SetupError if its consumer group has members, or no offsets. A dry run does not probe the
  /// membership of a group that the log does not list, since that commits offsets.
  StreamsApplication(Log& log, std::string application, bool is_dry_run);

  /// Throws Error if it has run since it was read.
  void check_unchanged(Log& log) const;

  std::string id;
  /// Only a dry run leaves it unknown.
  bool is_membership_unknown = false;
  std::map<TopicPartition, Offset> offsets;
  /// By their names without the id and the suffix. The topics of an application whose id begins with this
  /// one's and a hyphen can't be told apart, and are here too.
  std::map<std::string, Topic> changelogs;
  std::map<std::string, Topic> repartitions;
};

}  // namespace millrace::detail
