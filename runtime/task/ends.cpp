#include "millrace/runtime/task/ends.hpp"

#include <algorithm>
#include <stdexcept>

namespace millrace::detail {

void Ends::cover(const PartitionRange& range) {
  const auto known = std::ranges::find_if(ranges_, [&](const PartitionRange& each) {
    return each.topic == range.topic && each.step == range.step;
  });
  if (known == ranges_.end()) return offsets_.resize(size() + ranges_.emplace_back(range).size());
  const std::size_t others = size() - known->size();
  known->first = std::min(known->first, range.first);
  known->last = std::max(known->last, range.last);
  offsets_.resize(others + known->size());
}

std::span<const Offset> Ends::from(std::string_view topic, EndStep step, std::int32_t partition) const {
  std::span<const Offset> rest = offsets_;
  for (const PartitionRange& range : ranges_) {
    if (range.step == step && range.topic == topic)
      return rest.first(range.size()).subspan(static_cast<std::size_t>(partition - range.first));
    rest = rest.subspan(range.size());
  }
  throw std::logic_error("the ends of '" + std::string{topic} + "' were never asked for");
}

}  // namespace millrace::detail
