#pragma once

#include <string>

#include "millrace/cluster/deployment.hpp"

namespace millrace::detail {

/// A topic has changed while the node ran, and the plan does not fit it any more. The node must stop.
class TopicChangeError : public SetupError {
 public:
  using SetupError::SetupError;
};

/// Returns why the node must join again under a new layout, such as "the topic 'orders' has 6 partitions
/// now", or an empty string. It blocks on the log. Throws SetupError if a pattern matches new topics that do
/// not fit: the old layout is still right for the others.
std::string review_topics(const Intent& intent, const Layout& layout, const wire::Manifest& stored, Log& log,
                          const Diagnostics& diagnostics);

/// Call it when a running node's `deploy` has thrown `error`. Throws TopicChangeError if a topic of the
/// node's previous `layout` has changed. It blocks on the log.
void throw_if_topic_changed(const Layout& layout, Log& log, const SetupError& error);

}  // namespace millrace::detail
