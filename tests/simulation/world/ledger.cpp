#include "tests/simulation/world/ledger.hpp"

#include <algorithm>

#include "millrace/runtime/task/positions.hpp"

namespace simulation {

using namespace millrace;
using namespace std::chrono_literals;

Ledger::Ledger(Chaos& chaos, Trace& trace)
    : positions_topic(detail::positions_topic_of(application).name), chaos_(chaos), trace_(trace) {}

void Ledger::commit(const Pen& pen, std::span<Append> appends) {
  for (const Append& append : appends) {
    if (hold_on(append.to) == nullptr && chaos_.strikes(faults::late_marker))
      hold(append.to, chaos_.up_to(400ms));
  }
  try {
    pen.writer->commit(appends);
  } catch (const FencedError&) {
    ++chaos_.tally["outcome: a fenced writer's commit was refused"];
    throw;
  }
  trace_.mix(pen.id);
  for (const Append& append : appends) {
    if (const auto held = holds_.find(append.to); held != holds_.end()) held->second.nodes.insert(pen.node);
    RecordCursor cursor{append.records->bytes()};
    for (RecordView record; cursor.next(record);) note(pen, append.to, record);
  }
}

void Ledger::commit_late(const Pen& pen, std::span<const Append> appends) {
  const Micros longest = chaos_.one_in(2) ? 200ms : 8s;
  LateCommit& late = late_.emplace_back(LateCommit{pen, trace_.now + chaos_.up_to(longest)});
  for (const Append& append : appends) late.records.emplace_back(append.to, *append.records);
}

void Ledger::hurry(const std::string& id) {
  for (LateCommit& late : late_) {
    if (late.pen.id == id && chaos_.one_in(2)) late.due = trace_.now;
  }
  step();
}

void Ledger::step() {
  std::erase_if(holds_, [&](const auto& held) { return held.second.until <= trace_.now; });
  late_.remove_if([&](const LateCommit& late) {
    if (late.due > trace_.now) return false;
    std::vector<Append> appends;
    appends.reserve(late.records.size());
    for (const auto& [to, records] : late.records) appends.push_back({to, &records});
    try {
      commit(late.pen, appends);
      ++chaos_.tally["outcome: a commit landed late"];
      trace_.say("a commit of " + late.pen.id + " lands late");
    } catch (const FencedError&) {
      ++chaos_.tally["outcome: a late commit was fenced"];
    }
    return true;
  });
}

void Ledger::hold(const TopicPartition& partition, Micros span) {
  holds_[partition] = {log->ends({&partition, 1}, End::written).front(), trace_.now + span};
}

const Ledger::Hold* Ledger::hold_on(const TopicPartition& partition) const {
  const auto found = holds_.find(partition);
  return found == holds_.end() ? nullptr : &found->second;
}

void Ledger::note(const Pen& pen, const TopicPartition& to, const RecordView& record) {
  const std::string key{record.key.value_or("")};
  std::string value{record.value.value_or("")};
  // These hold Protobuf maps, whose entries are written in a different order each time.
  if (to.topic == positions_topic || to.topic.ends_with("-repartition")) std::ranges::sort(value);
  trace_.mix(to.topic);
  trace_.mix(to.partition);
  trace_.mix(key);
  trace_.mix(value);
  trace_.mix(record.timestamp);

  if (to.topic == "copy") ++copied[key];
  if (to.topic == positions_topic) check_owner(pen.id, key);
  if (to.topic != control_.decisions.topic) return;
  control_bytes += record.payload_size();
  control_keys[key] = record.payload_size();
  if (!record.value) control_keys.erase(key);
  if (to == control_.decisions) decided.apply(detail::decode(record));
}

// A task's commit holds the position of an input, as TOPIC/PARTITION.
void Ledger::check_owner(const std::string& writer, const std::string& input) {
  const auto [topic, partition] = detail::parse_task(input);
  for (const auto& stage : decided.manifest.stages()) {
    for (const auto& read : stage.inputs()) {
      if (read.topic() == topic &&
          decided.tasks[detail::TaskId{stage.name(), partition}.text()].owner() == writer)
        return;
    }
  }
  trace_.fail(writer + " committed for " + input + ", which it does not own");
}

}  // namespace simulation
