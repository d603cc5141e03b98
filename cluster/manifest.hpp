#pragma once

#include <set>
#include <string>
#include <vector>

#include "millrace/proto/control.pb.h"
#include "millrace/runtime/task/layout.hpp"

// What an application remembers of its plan, and which changes to it are safe.
namespace millrace::detail {

/// Such as "the store 'counts'".
std::string title(const wire::Manifest::InternalTopic& entry);

/// Its generations are 0. Topic ids are those in `layout.topics`, or empty.
wire::Manifest manifest_of(const Layout& layout);

/// What to store in place of `stored`, for a node whose plan is `wanted`. It is `stored` itself if nothing
/// has changed.
wire::Manifest successor(const wire::Manifest& stored, wire::Manifest wanted);

/// A change that would orphan or misread state.
struct Conflict {
  /// The store or repartition to drop. Empty if only a reset helps.
  std::string state;
  std::string difference;
  /// The existing internal topic that dropping `state` deletes, if there is one.
  std::string topic{};
  /// False if no change to the topology removes the difference.
  bool is_reversible = true;
};

/// What the log holds now.
struct LogFacts {
  /// The ids of the stored manifest's topics, for those that exist.
  std::map<std::string, std::string> topic_ids;
  /// The consumed topics to which anything was ever written.
  std::set<std::string> used_inputs;
};

std::vector<Conflict> find_conflicts(const wire::Manifest& stored, const Layout& layout,
                                     const LogFacts& facts);

/// The differences and the ways forward, for people.
std::string explain(const std::string& application, const std::vector<Conflict>& conflicts);

}  // namespace millrace::detail
