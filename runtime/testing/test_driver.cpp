#include "millrace/runtime/testing/test_driver.hpp"

#include <fmt/core.h>

#include <mutex>

#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/local_registry.hpp"
#include "millrace/runtime/log/read_to_end.hpp"
#include "millrace/runtime/task/task_host.hpp"

namespace millrace {

using detail::TaskHost;

struct TestDriver::State {
  explicit State(const TestOptions& given)
      : options(given),
        scheduler(detail::Scheduler::Manual{given.schedule_seed, given.wall_time, given.threads}) {
    if (options.partitions < 1 || options.batch_records < 1)
      throw SetupError("partitions and batch_records must be at least 1");
    for (const auto& [name, partitions] : options.topics)
      log->create(std::array{TopicSpec{name, partitions}});
    environment.log = log.get();
    environment.registry = detail::open_local_registry();
    environment.schedulers = {&scheduler, &scheduler, &scheduler};
    environment.tuning.tick_records = options.batch_records;
    environment.tuning.create_with = options.partitions;
    environment.tuning.local_log = true;
    if (!options.guard_against_future) environment.tuning.future_tolerance_ms = end_of_time;
    environment.diagnostics = [](Severity /*severity*/, std::string_view /*line*/) {};
    environment.board = std::make_shared<detail::TaskBoard>();
    if (options.memory_bytes != 0) environment.tuning.memory.total = options.memory_bytes;
    environment.disk =
        options.state_folder.empty()
            ? detail::open_memory_backend()
            : detail::open_rocksdb_backend(options.state_folder, detail::MemoryBudget{}.rocksdb());
  }

  void plan(const Topology& topology) {
    auto planned = std::make_shared<const detail::Plan>(
        detail::make_plan(topology.graph().bound(options.bindings), options.keep_every_update,
                          {options.dead_letter_topic, options.on_bad_record}));
    detail::Layout layout = detail::lay_out(planned, planned->name, *log, options.partitions);
    detail::attach_internal_topics(layout, *log, true);
    environment.layout = std::make_shared<const detail::Layout>(std::move(layout));
    // Meters have the shape of the plan that they were made for.
    environment.board->with([](detail::TaskFacts& facts) { facts.meters.clear(); });
  }

  void start() {
    const auto fail = [this](const std::string& what) {
      const std::scoped_lock lock{mutex};
      if (!failure) failure = what;
    };
    const auto ended = [fail](const detail::TaskGrant& /*grant*/,
                              const std::optional<detail::TaskFailure>& why) {
      if (why) fail(why->text());
    };
    environment.memory = detail::open_memory_backend();
    host = scheduler.spawn<TaskHost>(
        environment, log->open_writer("test-driver"),
        detail::HostEvents{.running = [](const auto&) {}, .ended = ended, .writer_lost = fail});
    std::vector<detail::TaskGrant> grants;
    for (const detail::TaskId& task : environment.layout->tasks()) grants.push_back({task});
    host.send(&TaskHost::run, std::move(grants));
    settle();
  }

  void stop() {
    host.send(&TaskHost::shut_down, [] {});
    scheduler.run_until_idle();
    const std::scoped_lock lock{mutex};
    failure.reset();
  }

  /// A task that has failed stays down, so every later call reports it until a restart.
  void settle() {
    const bool answered = scheduler.run_until_answered(options.patience);
    const std::scoped_lock lock{mutex};
    if (failure) throw Error(*failure);
    if (!answered && options.patience.count() > 0) {
      throw Error(fmt::format("an asynchronous step or an actor has had no answer for {} ms of real time",
                              options.patience.count()));
    }
  }

  void deliver(const std::map<TopicPartition, RecordBuffer>& buffers) {
    std::vector<Append> appends;
    appends.reserve(buffers.size());
    for (const auto& [partition, records] : buffers) appends.push_back({partition, &records});
    if (!appends.empty()) input->commit(appends);
    settle();
  }

  /// `send` gets the query to pass to the host.
  template <class Send>
  detail::AwaitRows ask(const std::string& store, const detail::StoreQuery& query, Send send) {
    struct Outcome {
      std::optional<std::vector<detail::StoreRow>> rows;
      std::string refusal = "a store can't be read while a step of its task awaits an answer or a retry";
    };
    const auto outcome = std::make_shared<Outcome>();
    send(detail::PendingQuery{store, query, [outcome](auto rows) { outcome->rows = std::move(rows); },
                              [outcome](const std::string& why) { outcome->refusal = why; }});
    settle();
    if (!outcome->rows) throw Error(outcome->refusal);
    return [outcome] { return std::move(*outcome->rows); };
  }

  std::int32_t partitions_of(const std::string& topic) {
    if (const auto known = environment.layout->topics.find(topic);
        known != environment.layout->topics.end()) {
      return known->second.partitions;
    }
    const std::optional<TopicInfo> info = log->find_topic(topic);
    return info ? info->partitions : 0;
  }

  TestOptions options;
  std::unique_ptr<Log> log = open_memory_log();
  std::unique_ptr<Writer> input = log->open_writer("test-input");
  std::map<TopicPartition, RecordBuffer> enqueued;
  std::map<TopicPartition, Offset> read_up_to;
  std::int32_t keyless_records = 0;
  std::mutex mutex;
  std::optional<std::string> failure;
  detail::Environment environment;
  detail::ActorRef<TaskHost> host;
  detail::Scheduler scheduler;
};

TestDriver::TestDriver(const Topology& topology, const TestOptions& options)
    : state_(std::make_unique<State>(options)) {
  state_->plan(topology);
  state_->start();
}

TestDriver::~TestDriver() { state_->stop(); }

void TestDriver::enqueue_bytes(const std::string& topic, RecordView record, std::size_t window_bytes) {
  const std::int32_t partitions = state_->partitions_of(topic);
  if (partitions == 0) throw SetupError(fmt::format("the topology has no topic called '{}'", topic));
  if (record.timestamp == no_time) record.timestamp = state_->scheduler.wall_time();
  const std::int32_t partition =
      record.key ? partition_for(record.key->substr(0, record.key->size() - window_bytes), partitions)
                 : state_->keyless_records++ % partitions;
  state_->enqueued[{topic, partition}].append(record);
}

void TestDriver::run() {
  auto enqueued = std::exchange(state_->enqueued, {});
  // Nothing orders a global table's updates with other topics' records, so they go first, as at a start.
  decltype(enqueued) global;
  for (const TopicPartition& partition : state_->environment.layout->global_partitions()) {
    global.insert(enqueued.extract(partition));
  }
  if (!global.empty()) state_->deliver(global);
  state_->deliver(enqueued);
}

void TestDriver::read_bytes(const std::string& topic, std::optional<std::int32_t> partition,
                            const std::function<void(const RecordView&)>& visit) {
  const std::int32_t partitions = state_->partitions_of(topic);
  if (partitions == 0 && !state_->environment.layout->plan->chooses_topics()) {
    throw SetupError(fmt::format("the topology has no topic called '{}'", topic));
  }
  for (std::int32_t each = 0; each < partitions; ++each) {
    if (partition.value_or(each) != each) continue;
    Offset& offset = state_->read_up_to[{topic, each}];
    offset = read_to_end(*state_->log, {topic, each}, offset, visit);
  }
}

void TestDriver::advance(std::chrono::milliseconds span) {
  run();
  state_->scheduler.advance(span);
  state_->settle();
}

void TestDriver::restart(bool keep_local_state) {
  state_->stop();
  if (!keep_local_state) {
    detail::Backend& disk = *state_->environment.disk;
    for (const detail::ShardInfo& shard : disk.shards()) disk.drop(shard.name, shard.partition);
  }
  state_->start();
}

void TestDriver::restart(const Topology& topology) {
  state_->plan(topology);
  restart();
}

detail::StoreAccess TestDriver::access(const std::string& store) {
  const auto layout = state_->environment.layout;
  if (const auto global = layout->plan->globals.find(store); global != layout->plan->globals.end()) {
    const auto ask = [state = state_.get(), layout, store](std::int32_t /*partition*/,
                                                           const detail::StoreQuery& query) {
      return state->ask(store, query,
                        [&](auto pending) { state->host.send(&TaskHost::query_global, std::move(pending)); });
    };
    return {&global->second.store, 1, ask};
  }
  const std::size_t stage = layout->plan->stage_of_store(store);
  const auto ask = [state = state_.get(), layout, stage, store](std::int32_t partition,
                                                                const detail::StoreQuery& query) {
    const detail::TaskId task{layout->plan->stages[stage].name, partition};
    return state->ask(store, query,
                      [&](auto pending) { state->host.send(&TaskHost::query, task, std::move(pending)); });
  };
  return {&layout->plan->stores.at(store), layout->stages[stage].tasks, ask};
}

std::uint64_t TestDriver::dropped(DropReason reason) const {
  return state_->environment.board->with([&](const detail::TaskFacts& facts) {
    std::uint64_t sum = 0;
    for (const auto& [source, count] : facts.dropped) sum += source.second == reason ? count : 0;
    return sum;
  });
}

std::vector<std::string> TestDriver::topics() const { return state_->log->topic_names(); }

TopicUse TestDriver::topic_use(const std::string& topic) const {
  return {state_->environment.registry, topic};
}

}  // namespace millrace
