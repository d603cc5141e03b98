#include "millrace/runtime/task/changelog_epochs.hpp"

#include <algorithm>
#include <iterator>

namespace millrace::detail {

ChangelogEpochs::ChangelogEpochs(const Environment& environment, std::function<void()> request_update)
    : log_(*environment.log),
      scheduler_(*environment.schedulers.io),
      request_update_(std::move(request_update)),
      caller_(scheduler_) {
  const Layout& layout = *environment.layout;
  for (const auto& [store, spec] : layout.plan->stores) {
    if (const std::string topic = layout.changelog_topic(store); layout.topics.contains(topic))
      std::ranges::move(layout.partitions_of(topic), std::back_inserter(history_->partitions));
  }
}

void ChangelogEpochs::update(Micros delay) {
  caller_.call_after(delay,
                     [&log = log_, &scheduler = scheduler_, history = history_, done = request_update_] {
                       const std::vector<LogPosition> ends = log.get_end_positions(history->partitions);
                       if (ends.empty()) return;
                       const std::scoped_lock lock{history->mutex};
                       for (std::size_t index = 0; index < ends.size(); ++index) {
                         const LeaderEpoch epoch = ends[index].leader_epoch;
                         std::vector<Observation>& changes = history->changes[history->partitions[index]];
                         if (epoch > (changes.empty() ? no_leader_epoch : changes.back().leader_epoch))
                           changes.push_back({scheduler.wall_time(), epoch});
                       }
                       done();
                     });
}

LeaderEpoch ChangelogEpochs::get_leader_epoch(const TopicPartition& partition, Timestamp timestamp) const {
  const std::scoped_lock lock{history_->mutex};
  const std::vector<Observation>& changes = history_->changes[partition];
  // A host's first commits may precede the first observation.
  LeaderEpoch epoch = changes.empty() ? no_leader_epoch : changes.front().leader_epoch;
  for (const Observation& change : changes) {
    if (change.time < timestamp) epoch = change.leader_epoch;
  }
  return epoch;
}

}  // namespace millrace::detail
