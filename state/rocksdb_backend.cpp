#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "millrace/proto/errors.hpp"
#include "millrace/state/backend.hpp"
#include "millrace/state/rocksdb_shard.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A disk that fails again after each opening is tried less and less often, so that its tasks can move.
constexpr std::chrono::seconds first_pause = 1s;
constexpr std::chrono::seconds longest_pause = 8s;
constexpr std::chrono::seconds long_run = 60s;

// A database may outlive its backend, in its shards.
class Alarm {
 public:
  void set(std::weak_ptr<const Backend::Watcher> watcher) {
    const std::scoped_lock lock{mutex_};
    watcher_ = std::move(watcher);
  }

  void raise(const std::string& what) {
    const std::scoped_lock lock{mutex_};
    if (const auto watcher = watcher_.lock()) (*watcher)(what);
  }

 private:
  std::mutex mutex_;
  std::weak_ptr<const Backend::Watcher> watcher_;
};

class RocksBackend final : public Backend {
 public:
  RocksBackend(const std::string& folder, std::size_t memory_bytes, const RocksLog& log)
      : opening_{folder, memory_bytes, log,
                 [alarm = alarm_](const std::string& what) { alarm->raise(what); }} {
    try {
      damage_report_ = open();
    } catch (const Unavailable& error) {
      fault_.what = error.what();
    }
  }

  void flush() override {
    const std::shared_ptr<RocksDatabase> open = database();
    if (open && !open->fault()) open->flush();
  }

  std::string damage_report() const override { return damage_report_; }
  void watch(const std::weak_ptr<const Watcher>& watcher) override { alarm_->set(watcher); }

 private:
  std::shared_ptr<Shard> make_shard(ShardInfo info) override {
    return make_rocksdb_shard(database_, std::move(info));
  }

  void recover() override {
    if (database_ && !database_->fault()) return;
    if (database_) close();
    if (Clock::now() < next_opening_) throw Unavailable{fault_.what};
    try {
      const std::string damage = open();
      if (opening_.log && !damage.empty()) opening_.log(true, damage);
    } catch (const Error& error) {
      throw Unavailable{error.what()};
    }
  }

  void close() {
    forget_shards();
    fault_ = *database_->fault();
    std::unique_lock lock{database_mutex_};
    if (database_.use_count() > 1) {
      throw Unavailable{
          fmt::format("the state in {} is opened again once its stopped tasks have ended", opening_.folder)};
    }
    std::shared_ptr<RocksDatabase> failed = std::move(database_);
    lock.unlock();
    failed.reset();
    if (Clock::now() - next_opening_ > long_run) pause_ = 0s;
    next_opening_ = Clock::now() + std::exchange(pause_, std::clamp(2 * pause_, first_pause, longest_pause));
  }

  // Returns the damage that it found, if any.
  std::string open() {
    auto opened = std::make_shared<RocksDatabase>(opening_, fault_);
    std::string damage = opened->damage_report();
    std::vector<std::shared_ptr<Shard>> found;
    try {
      found = find_rocksdb_shards(opened);
    } catch (const Unavailable&) {
      fault_ = *opened->fault();
      if (!fault_.is_damage) throw;
      damage = fault_.what;
      opened.reset();
      opened = std::make_shared<RocksDatabase>(opening_, fault_);
    }
    for (std::shared_ptr<Shard>& shard : found) adopt(std::move(shard));
    fault_ = {};
    const std::scoped_lock lock{database_mutex_};
    database_ = std::move(opened);
    return damage;
  }

  std::shared_ptr<RocksDatabase> database() const {
    const std::scoped_lock lock{database_mutex_};
    return database_;
  }

  std::shared_ptr<Alarm> alarm_ = std::make_shared<Alarm>();
  RocksDatabase::Opening opening_;
  std::string damage_report_;
  /// Why there is no database.
  DiskFault fault_;
  Clock::time_point next_opening_;
  std::chrono::seconds pause_{0};
  /// Only `flush` runs outside the Backend's own lock.
  mutable std::mutex database_mutex_;
  std::shared_ptr<RocksDatabase> database_;
};

}  // namespace

std::shared_ptr<Backend> open_rocksdb_backend(const std::string& folder, std::size_t memory_bytes) {
  return open_rocksdb_backend(folder, memory_bytes, {});
}

std::shared_ptr<Backend> open_rocksdb_backend(const std::string& folder, std::size_t memory_bytes,
                                              const RocksLog& log) {
  return std::make_shared<RocksBackend>(folder, memory_bytes, log);
}

}  // namespace millrace::detail
