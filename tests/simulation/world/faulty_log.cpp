#include "tests/simulation/world/faulty_log.hpp"

#include <algorithm>

#include "millrace/runtime/log/truncation_error.hpp"
#include "tests/simulation/world/world.hpp"

namespace simulation {

using namespace millrace;
using namespace std::chrono_literals;

namespace {

// The weight of the calls on which a change of owner turns.
constexpr std::uint64_t rare = 30;

}  // namespace

class FaultyLog::FaultyReader final : public Reader {
 public:
  FaultyReader(FaultyLog& log, TopicPartition partition, LogPosition from, std::function<void()> wake)
      : log_(log),
        partition_(std::move(partition)),
        wake_(std::move(wake)),
        real_(log.ledger_.log->open_reader(partition_, from.offset, wake_)),
        leader_epoch_(from.leader_epoch),
        is_validating_(from.leader_epoch != no_leader_epoch) {
    log_.readers_.push_back(this);
  }
  ~FaultyReader() override { std::erase(log_.readers_, this); }

  std::span<const LogRecord> poll(std::size_t max_records, std::size_t max_bytes) override {
    Node& node = log_.node_;
    // Its caller would sleep, and with it the whole world.
    if (partition_.topic == log_.ledger_.positions_topic) {
      while (node.reaches_log() && visible() == 0) node.world.step();
      if (!node.reaches_log()) throw LogError{"the log is out of reach"};
    }
    is_stalled_ = visible() == 0;
    if (is_stalled_) return {};
    if (node.suffers(faults::poll_error)) throw LogError{"a read failed"};
    if (node.world.chaos.one_in(4)) max_records = 1;
    const PartitionHistory& history = log_.ledger_.histories[partition_];
    if (history.is_truncated(position(), leader_epoch_))
      throw TruncationError{partition_, partition_.topic + " was truncated"};
    leader_epoch_ = history.get_leader_epoch();
    is_validating_ = false;
    const auto records = real_->poll(std::min(max_records, visible()), max_bytes);
    records_.clear();
    std::ranges::copy_if(records, std::back_inserter(records_), [&](const LogRecord& record) {
      return !history.removed_offsets.contains(record.offset);
    });
    if (records_.empty() && !records.empty()) wake_();
    return records_;
  }

  [[nodiscard]] LeaderEpoch get_leader_epoch(Offset /*offset*/) const override { return leader_epoch_; }
  [[nodiscard]] bool is_validating() const override { return is_validating_; }

  [[nodiscard]] Offset position() const override { return real_->position(); }

  void step() {
    if (!is_stalled_ || visible() == 0) return;
    is_stalled_ = false;
    wake_();
  }

 private:
  [[nodiscard]] std::size_t visible() const {
    const Node& node = log_.node_;
    if (!node.reaches_log() ||
        (node.world.now() < node.deaf_until && partition_.topic != log_.ledger_.positions_topic))
      return 0;
    if (partition_.topic == node.stalled_topic) return 0;
    if (partition_.topic == log_.ledger_.lagging_topic && node.world.now() % 1s < 800ms) return 0;
    const Ledger::Hold* hold = log_.ledger_.hold_on(partition_);
    return hold == nullptr ? SIZE_MAX : std::max<Offset>(0, hold->stable - position());
  }

  FaultyLog& log_;
  TopicPartition partition_;
  std::function<void()> wake_;
  std::unique_ptr<Reader> real_;
  std::vector<LogRecord> records_;
  LeaderEpoch leader_epoch_;
  bool is_validating_;
  bool is_stalled_ = false;
};

// A real writer is spent once it has thrown. This one is not, so that the engine alone must stop.
class FaultyLog::FaultyWriter final : public Writer {
 public:
  FaultyWriter(FaultyLog& log, const std::string& id)
      : log_(log), pen_{log.node_.name, id, log.ledger_.log->open_writer(id)} {}

  void commit(std::span<Append> appends) override {
    const bool decides = appends.front().to == detail::ControlTopic{application}.decisions;
    const bool has_output = std::ranges::count(appends, true, &Append::wants_end) > 0;
    const std::uint64_t weight = has_output ? 5 : decides ? 3 : 1;
    log_.travel(faults::commit_lost, weight);
    for (const Append& append : appends) log_.check_allowed(append.to.topic);
    if (log_.node_.suffers(faults::commit_in_doubt, weight)) {
      log_.ledger_.commit_late(pen_, appends);
      throw LogError{"the commit timed out"};
    }
    log_.ledger_.commit(pen_, appends);
    log_.travel(faults::answer_lost, weight);
  }

 private:
  FaultyLog& log_;
  Ledger::Pen pen_;
};

void FaultyLog::travel(const Fault& error, std::uint64_t weight) {
  Chaos& chaos = node_.world.chaos;
  if (node_.may_block() && node_.suffers(faults::slow_log, weight))
    node_.block(chaos.up_to(chaos.one_in(20) ? 8s : 200ms));
  if (node_.may_block() && node_.suffers(faults::freeze_in_log, weight)) {
    node_.freeze();
    node_.block(0s);
  }
  if (node_.suffers(faults::crash_in_log, weight)) node_.end();
  if (!node_.reaches_log()) throw LogError{"the log is out of reach"};
  if (node_.suffers(error, weight)) throw LogError{"a call timed out"};
}

template <class Work>
auto FaultyLog::call(Work work, std::uint64_t weight) {
  travel(faults::log_error, weight);
  if constexpr (std::is_void_v<decltype(work(*ledger_.log))>) {
    work(*ledger_.log);
    travel(faults::log_error, weight);
  } else {
    auto result = work(*ledger_.log);
    travel(faults::log_error, weight);
    return result;
  }
}

void FaultyLog::check_allowed(const std::string& name) const {
  if (!ledger_.forbidden.empty() && name.contains(ledger_.forbidden))
    throw SetupError{"no permission for '" + name + "'"};
}

void FaultyLog::step() {
  for (FaultyReader* reader : readers_) reader->step();
}

std::vector<std::string> FaultyLog::topic_names() {
  return call([](Log& log) { return log.topic_names(); });
}

std::vector<std::optional<TopicInfo>> FaultyLog::describe(std::span<const std::string> names) {
  std::vector<std::optional<TopicInfo>> topics = call([&](Log& log) { return log.describe(names); });
  for (std::optional<TopicInfo>& topic : topics) {
    if (topic && ledger_.delete_retentions_ms.contains(topic->name))
      topic->delete_retention_ms = ledger_.delete_retentions_ms.at(topic->name);
  }
  return topics;
}

void FaultyLog::create(std::span<const TopicSpec> topics) {
  call([&](Log& log) { log.create(topics); }, rare);
}

void FaultyLog::remove(std::span<const std::string> names) {
  call([&](Log& log) { log.remove(names); });
}

std::vector<Offset> FaultyLog::starts(Partitions partitions) {
  return call([&](Log& log) { return log.starts(partitions); });
}

std::vector<Offset> FaultyLog::ends(Partitions partitions, End end) {
  return call([&](Log& log) {
    std::vector<Offset> found = log.ends(partitions, end);
    for (std::size_t i = 0; i < found.size() && found.size() > 1 && node_.may_block(); ++i) {
      if (partitions[i].topic != ledger_.slow_topic && !node_.suffers(faults::late_end)) continue;
      node_.block(node_.world.chaos.up_to(400ms));
      found[i] = log.ends(partitions.subspan(i, 1), end).front();
    }
    for (std::size_t i = 0; end == End::stable && i < found.size(); ++i) {
      const Ledger::Hold* hold = ledger_.hold_on(partitions[i]);
      if (hold != nullptr && !hold->nodes.contains(node_.name)) found[i] = hold->stable;
    }
    return found;
  });
}

std::vector<Offset> FaultyLog::offsets_at(Partitions partitions, Timestamp time) {
  return call([&](Log& log) { return log.offsets_at(partitions, time); });
}

ConsumerGroup FaultyLog::find_group(const std::string& group) {
  return call([&](Log& log) { return log.find_group(group); });
}

std::unique_ptr<Reader> FaultyLog::open_reader(const TopicPartition& partition, Offset from,
                                               std::function<void()> wake) {
  return resume_reader(partition, {from}, std::move(wake));
}

std::vector<LogPosition> FaultyLog::get_end_positions(Partitions partitions) {
  std::vector<LogPosition> positions(partitions.size());
  for (std::size_t index = 0; index < partitions.size() && node_.reaches_log(); ++index) {
    positions[index] = {ledger_.log->ends(partitions.subspan(index, 1), End::written).front(),
                        ledger_.histories[partitions[index]].get_leader_epoch()};
  }
  return positions;
}

std::unique_ptr<Reader> FaultyLog::resume_reader(const TopicPartition& partition, LogPosition from,
                                                 std::function<void()> wake) {
  if (!node_.reaches_log() || partition.topic == ledger_.unreadable || node_.suffers(faults::log_error))
    throw LogError{"can't open a reader"};
  return std::make_unique<FaultyReader>(*this, partition, from, std::move(wake));
}

std::unique_ptr<Writer> FaultyLog::open_writer(const std::string& id) {
  check_allowed(id);
  return call(
      [&](Log& /*log*/) {
        ledger_.hurry(id);
        return std::make_unique<FaultyWriter>(*this, id);
      },
      rare);
}

void FaultyLog::fence(const std::string& id) {
  call(
      [&](Log& log) {
        ledger_.hurry(id);
        log.fence(id);
      },
      rare);
}

void FaultyLog::trim(Offsets before) {
  call([&](Log& log) { log.trim(before); });
}

void FaultyLog::publish_offsets(const std::string& group, Offsets offsets) {
  call([&](Log& log) { log.publish_offsets(group, offsets); });
}

}  // namespace simulation
