#include "millrace/runtime/task/destinations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {

Destination destination_of(const TopicInfo& topic) {
  return {topic.partitions, topic.max_record_bytes, topic.needs_keys, topic.most_ahead_ms,
          topic.max_timestamp_age_ms};
}

Destinations::Destinations(Environment environment)
    : environment_(std::move(environment)), known_(environment_.layout->topics) {}

void Destinations::refresh() {
  if (environment_.tuning.local_log || !environment_.layout->plan->chooses_topics()) return;
  std::vector<std::string> names = environment_.log->topic_names();
  std::unique_lock lock{mutex_};
  std::erase_if(names, [&](const std::string& name) { return known_.contains(name); });
  lock.unlock();
  // The account may see topics that no sink will choose, and whose settings it may not read.
  const std::vector<TopicInfo> topics = environment_.log->describe_authorized(names);
  lock.lock();
  for (const TopicInfo& topic : topics) known_.try_emplace(topic.name, topic);
  const std::set<std::string> missed = std::exchange(missed_, {});
  lock.unlock();

  for (const std::string& name : missed) {
    std::string error;
    try {
      look_up({name});
    } catch (const SetupError& rejection) {
      error = rejection.what();
    }
    const std::scoped_lock error_lock{mutex_};
    lookup_errors_[name] = error;
  }
}

void Destinations::look_up(const std::vector<std::string>& names) {
  Log& log = *environment_.log;
  std::vector<std::optional<TopicInfo>> infos = log.describe(names);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!infos[i] && environment_.tuning.create_with > 0) {
      log.create(std::array{TopicSpec{names[i], environment_.tuning.create_with}});
      environment_.diagnostics(Severity::info, fmt::format("created the topic '{}'", names[i]));
      infos[i] = log.find_topic(names[i]);
    }
    const std::scoped_lock lock{mutex_};
    // Running sinks keep the description that they got, so `get_used_topic` must go on returning it.
    if (infos[i] && !used_.contains(names[i])) known_[names[i]] = *infos[i];
  }
}

Destination Destinations::find(const std::string& topic) {
  std::unique_lock lock{mutex_};
  if (!known_.contains(topic) && environment_.tuning.local_log) {
    lock.unlock();
    look_up({topic});
    lock.lock();
  }
  if (const auto found = known_.find(topic); found != known_.end()) {
    used_.insert(topic);
    return destination_of(found->second);
  }
  check_topic_spec({topic});
  missed_.insert(topic);
  const std::string& error = lookup_errors_[topic];
  throw EnvironmentError(error.empty() ? fmt::format("the topic '{}' does not exist", topic) : error);
}

std::optional<TopicInfo> Destinations::get_used_topic(const std::string& topic) {
  const std::scoped_lock lock{mutex_};
  return used_.contains(topic) ? std::optional{known_.at(topic)} : std::nullopt;
}

}  // namespace millrace::detail
