#include "tests/simulation/world/faulty_disk.hpp"

#include "tests/simulation/world/world.hpp"

namespace simulation {

using namespace millrace;
using namespace millrace::detail;
using namespace std::chrono_literals;

class FaultyDisk::FaultyShard final : public Shard {
 public:
  FaultyShard(FaultyDisk& disk, const ShardInfo& info)
      : Shard(info), disk_(disk), rows_(disk.rows_of(info)) {}

  // Only a read that finds a row meets chance. Whether a cache asks for a missing one depends on a hash that
  // differs between processes.
  bool get(std::string_view key, std::string& value) const override {
    const bool found = rows_.get(key, value);
    if (found) disk_.check(faults::store_read_error);
    return found;
  }

  [[nodiscard]] std::unique_ptr<ShardCursor> scan(std::string_view from, std::string_view until,
                                                  bool reverse) const override {
    auto cursor = rows_.scan(from, until, reverse);
    if (cursor->valid()) disk_.check(faults::store_read_error);
    return cursor;
  }

 private:
  void apply(std::span<const RowChange> changes, const ShardInfo& info) override {
    if (info.offset <= offset() && !disk_.node_.has_ended())
      disk_.node_.world.trace.fail(info.name + " gets rows after an offset that said it had them");
    RecordBuffer records;
    for (const auto& [key, value] : changes) records.append({key, value});
    disk_.attempt({info, std::move(records)});
  }

  void remove_all() override { disk_.attempt({info()}); }

  FaultyDisk& disk_;
  Shard& rows_;
};

FaultyDisk::FaultyDisk(Node& node, DiskImage image) : node_(node), image_(std::move(image)) {
  for (const DiskImage::Write& write : image_.writes) perform(write);
  image_.synced = image_.writes.size();
  for (const ShardInfo& shard : rows_->shards()) adopt(std::make_shared<FaultyShard>(*this, shard));
}

void FaultyDisk::flush() {
  const std::size_t written = image_.writes.size();
  if (node_.may_block() && node_.suffers(faults::slow_flush)) node_.block(node_.world.chaos.up_to(2s));
  check_writable();
  image_.synced = std::max(image_.synced, written);
}

std::shared_ptr<Shard> FaultyDisk::make_shard(ShardInfo info) {
  return std::make_shared<FaultyShard>(*this, info);
}

Shard& FaultyDisk::rows_of(const ShardInfo& shard) {
  return *rows_->shard(shard.name, shard.partition, shard.changelog_id);
}

void FaultyDisk::perform(const DiskImage::Write& write) {
  Shard& rows = rows_of(write.shard);
  write.changes ? rows.write(std::array{&*write.changes}, write.shard.offset) : rows.wipe();
}

void FaultyDisk::attempt(DiskImage::Write write) {
  check_writable();
  perform(image_.writes.emplace_back(std::move(write)));
  if (node_.suffers(faults::crash_in_store)) node_.end();
}

void FaultyDisk::check_writable() {
  check(faults::store_write_error);
  if (node_.world.now() < node_.full_until) throw Unavailable{"the disk is full"};
}

void FaultyDisk::check(const Fault& error) {
  if (node_.suffers(faults::crash_in_store)) node_.end();
  if (node_.has_ended() || node_.suffers(error)) throw Unavailable{"the disk has failed"};
}

}  // namespace simulation
