#include "millrace/runtime/task/housekeeper.hpp"

#include <algorithm>

#include "millrace/runtime/task/task_host.hpp"

namespace millrace::detail {

Housekeeper::Housekeeper(Environment environment, ActorRef<TaskHost> host)
    : environment_(std::move(environment)),
      host_(std::move(host)),
      positions_(*environment_.log, environment_.layout->positions_topic()) {}

void Housekeeper::note(const std::vector<PartitionOffset>& offsets) {
  for (const auto& [partition, offset] : offsets) {
    const auto [known, is_new] = latest_.try_emplace(partition, offset);
    if (is_new || std::exchange(known->second, offset) != offset) untidy_[partition] = offset;
  }
  schedule();
}

void Housekeeper::schedule() {
  if (untidy_.empty() || std::exchange(scheduled_, true)) return;
  self(this).send_after(std::chrono::seconds{5}, [](Housekeeper& housekeeper) {
    // A missing permission to trim must not prevent snapshots.
    housekeeper.self(&housekeeper).send(&Housekeeper::write_snapshot_if_due);
    housekeeper.tidy();
  });
}

void Housekeeper::tidy() {
  scheduled_ = false;
  const Layout& layout = *environment_.layout;
  std::vector<PartitionOffset> all;
  std::vector<PartitionOffset> repartitions;
  for (const auto& [partition, offset] : untidy_) {
    all.push_back({partition, offset});
    if (std::ranges::count(layout.internal_topics, partition.topic, &TopicSpec::name) > 0)
      repartitions.push_back(all.back());
  }
  if (!repartitions.empty()) environment_.log->trim(repartitions);
  if (!all.empty()) environment_.log->publish_offsets(layout.application, all);
  untidy_.clear();
  failing_ = false;
}

void Housekeeper::write_snapshot_if_due() {
  const TopicPartition partition{environment_.layout->positions_topic(), 0};
  if (environment_.log->ends({&partition, 1}, End::stable).front() < next_snapshot_offset_) return;
  positions_.catch_up(End::stable);
  const PositionSnapshot snapshot = positions_.make_snapshot();
  next_snapshot_offset_ = snapshot.offset + position_snapshot_interval;

  const std::string value = encode_position_snapshot(snapshot);
  const RecordView record{position_snapshot_key, value, scheduler().wall_time()};
  // Without a snapshot, readers start at the topic's first offset.
  if (record.payload_size() > environment_.layout->topics.at(partition.topic).max_record_bytes) return;
  std::vector<Output> outputs{{partition.topic, partition.partition, {}}};
  outputs.front().records.append(record);
  host_.send(&TaskHost::write, std::move(outputs), [](const std::optional<std::string>& /*error*/) {});
}

void Housekeeper::on_exception(const std::string& what) {
  if (!std::exchange(failing_, true)) {
    environment_.diagnostics(Severity::warning,
                             "can't trim repartition topics, publish group offsets or write a snapshot of "
                             "positions; results are not affected: " +
                                 what);
  }
  schedule();
}

}  // namespace millrace::detail
