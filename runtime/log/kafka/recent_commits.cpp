#include "millrace/runtime/log/kafka/recent_commits.hpp"

#include <algorithm>
#include <thread>

#include "millrace/runtime/log/rules.hpp"

namespace millrace::detail {

using namespace std::chrono_literals;

void RecentCommits::add(const TopicPartition& partition, Offset first) {
  // A writer can't begin a transaction before its last has its markers, so one entry a writer would do.
  constexpr std::size_t kept = 8;
  const std::scoped_lock lock{mutex_};
  auto& commits = commits_[partition];
  if (commits.size() == kept) commits.pop_front();
  commits.push_back({first, SteadyClock::now()});
}

void RecentCommits::forget(std::span<const std::string> topics) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(commits_,
                [&](const auto& entry) { return std::ranges::count(topics, entry.first.topic) > 0; });
}

bool RecentCommits::awaits_marker(const TopicPartition& partition, Offset stable_end) {
  const std::scoped_lock lock{mutex_};
  auto& commits = commits_[partition];
  // Entries expire, since someone else may delete the topic and make it again.
  const auto oldest = SteadyClock::now() - 60s;
  std::erase_if(commits,
                [&](const Commit& commit) { return commit.first < stable_end || commit.time < oldest; });
  return std::ranges::contains(commits, stable_end, &Commit::first);
}

std::vector<Offset> RecentCommits::stable_ends(KafkaAdmin& admin,
                                               std::span<const TopicPartition> partitions) {
  const auto deadline = SteadyClock::now() + 15s;
  std::vector<Offset> ends = admin.ends(partitions, End::stable);
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    for (auto pause = 250us; awaits_marker(partitions[i], ends[i]); pause = std::min(pause * 2, 50'000us)) {
      if (SteadyClock::now() > deadline) {
        throw LogError{"the broker has not finished a committed transaction in " + name_of(partitions[i])};
      }
      std::this_thread::sleep_for(pause);
      ends = admin.ends(partitions, End::stable);
    }
  }
  return ends;
}

}  // namespace millrace::detail
