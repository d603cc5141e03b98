#include "millrace/runtime/task/end_finder.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace millrace::detail {
namespace {

struct FoundEnds {
  std::vector<TopicPartition> sorted{};
  std::vector<Offset> ends{};
};

FoundEnds find_ends(Log& log, const std::set<PartitionRange>& ranges, EndStep wanted) {
  std::set<TopicPartition> distinct;
  for (const auto& [topic, first, last, step] : ranges) {
    if (step != wanted) continue;
    for (std::int32_t partition = first; partition <= last; ++partition) distinct.insert({topic, partition});
  }
  FoundEnds found{{distinct.begin(), distinct.end()}};
  const End end = wanted == EndStep::written ? End::written : End::stable;
  if (!distinct.empty()) found.ends = log.ends(found.sorted, end);
  return found;
}

}  // namespace

void EndFinder::find(std::vector<PartitionRange> ranges, Found found) {
  if (requests_.empty()) self(this).send(&EndFinder::answer_all);
  requests_.push_back({std::move(ranges), std::move(found)});
}

void EndFinder::answer_all() {
  std::set<PartitionRange> ranges;
  for (const Request& request : requests_) ranges.insert(request.ranges.begin(), request.ranges.end());
  std::map<EndStep, FoundEnds> found;
  for (const EndStep step : {EndStep::stream, EndStep::table, EndStep::written})
    found[step] = find_ends(*environment_.log, ranges, step);
  failing_ = false;

  for (const Request& request : std::exchange(requests_, {})) {
    std::vector<Offset> own;
    for (const PartitionRange& range : request.ranges) {
      const auto& [sorted, ends] = found.at(range.step);
      const auto place = std::ranges::lower_bound(sorted, TopicPartition{range.topic, range.first});
      const auto first = ends.begin() + (place - sorted.begin());
      own.insert(own.end(), first, first + std::ssize(range));
    }
    request.found(std::move(own));
  }
}

void EndFinder::on_exception(const std::string& what) {
  if (!std::exchange(failing_, true)) {
    environment_.diagnostics(Severity::warning, "tasks are waiting to learn where their inputs end: " + what);
  }
  self(this).send_after(std::chrono::milliseconds{500}, &EndFinder::answer_all);
}

}  // namespace millrace::detail
