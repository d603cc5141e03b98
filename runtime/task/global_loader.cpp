#include "millrace/runtime/task/global_loader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "millrace/runtime/task/committer.hpp"
#include "millrace/state/key_value_space.hpp"

namespace millrace::detail {
namespace {

constexpr std::chrono::seconds global_retry_delay{1};
constexpr std::chrono::seconds global_report_interval{10};
constexpr int max_global_reload_count = 3;

TaskId get_global_dead_letter_task(const Layout& layout) {
  const std::vector<Stage>& stages = layout.plan->stages;
  const auto joining = std::ranges::find_if(stages, &Stage::reads_globals);
  return {(joining == stages.end() ? stages.front() : *joining).name, 0};
}

bool has_dead_letter_order(const TaskGrant& grant, const GlobalSpec& table) {
  return grant.letter && grant.suspect && grant.suspect->partition.topic == table.topic;
}

// The embedded log can't change a topic's cleanup, so there it is accepted until it has lost a record.
std::optional<TaskFailure> check_global_cleanup(const GlobalTopicSnapshot& snapshot, bool is_local_log) {
  if (snapshot.topic.cleanup != Cleanup::retain) return std::nullopt;
  if (is_local_log && std::ranges::max(snapshot.starts) == 0) return std::nullopt;
  return TaskFailure{
      .what =
          fmt::format("the topic '{}' deletes old records, so its global table would lose rows: {}, then "
                      "run `millrace retry`",
                      snapshot.topic.name,
                      is_local_log ? "create it again as a compacted topic" : "set cleanup.policy=compact"),
      .permanent = true};
}

}  // namespace

GlobalLoader::GlobalLoader(Services services, std::function<void(const std::string&)> lost)
    : services_(std::move(services)), lost_(std::move(lost)) {
  for (const auto& [name, spec] : services_.environment.layout->plan->globals) tables_[name].spec = &spec;
}

bool GlobalLoader::is_needed_by(const Layout& layout, const TaskId& task) {
  if (layout.plan->globals.empty()) return false;
  return layout.plan->stages[layout.stage_of(task)].reads_globals ||
         task == get_global_dead_letter_task(layout);
}

void GlobalLoader::on_start() {
  caller_.emplace(scheduler());
  self(this).send_after(global_report_interval, &GlobalLoader::report_progress);
  poll_tables();
  for (const auto& [name, table] : tables_) request_snapshot(table);
}

void GlobalLoader::attach(Subscriber subscriber) {
  const Layout& layout = *services_.environment.layout;
  const TaskId task = subscriber.grant.task;
  Attachment& attachment = attachments_[task] = {std::move(subscriber), {}};
  const std::size_t stage = layout.stage_of(task);
  for (const PlannedNode& node : layout.plan->nodes) {
    if (node.stage == stage && !node.global_table.empty()) attachment.tables.insert(node.global_table);
  }
  for (auto& [name, table] : tables_) {
    const bool has_order = has_dead_letter_order(attachment.subscriber.grant, *table.spec);
    if (table.bad_records && (has_order || task == get_global_dead_letter_task(layout))) {
      table.bad_records->rewind();
      table.needs_review = true;
    }
    // An operator may have removed the cause.
    if (attachment.tables.contains(name) && (has_order || (table.failure && table.failure->permanent))) {
      table.failure.reset();
      table.is_checked = false;
      table.needs_snapshot = table.needs_review = true;
    }
  }
  poll_tables();
}

void GlobalLoader::detach(const TaskId& task, std::function<void()> done) {
  attachments_.erase(task);
  is_committing_ ? services_.committer.send(&Committer::settle, task, std::move(done)) : done();
  poll_tables();
}

void GlobalLoader::poll_tables() {
  bool has_more = false;
  for (auto& [name, table] : tables_) {
    if (!stopped_ && !table.is_backing_off) has_more |= poll_table(table);
  }
  if (stopped_) return;
  for (auto& [task, attachment] : attachments_) notify_subscriber(attachment);
  // One round a message, so that other actors get the thread, and a request to stop gets through.
  if (has_more) self(this).send(&GlobalLoader::poll_tables);
}

// False if there is nothing to do until the next message.
bool GlobalLoader::poll_table(Table& table) {
  const std::string& name = table.spec->store.name;
  try {
    return read_table(table);
  } catch (const Unavailable& error) {
    services_.environment.diagnostics(
        Severity::warning, fmt::format("the global table '{}' is waiting: {}", name, error.what()));
    back_off(table, global_retry_delay);
  } catch (const ReloadRequired& error) {
    table.must_wipe = true;
    const bool is_repeated = table.failure_count + 1 >= max_global_reload_count;
    close_table(table, {.what = fmt::format("the global table '{}' is reloaded{}: {}", name,
                                            is_repeated ? " again and again" : "", error.what()),
                        .transient = true});
    if (!is_repeated) {
      table.failure.reset();  // tasks that start meanwhile wait for it
      return true;
    }
    back_off(table, global_report_interval);
  } catch (...) {
    close_table(table, {.what = fmt::format("the global table '{}' can't be read: {}", name,
                                            current_exception_text()),
                        .transient = true});
    back_off(table, global_retry_delay);
  }
  return false;
}

bool GlobalLoader::read_table(Table& table) {
  const Environment& environment = services_.environment;
  const GlobalSpec& spec = *table.spec;
  if (!table.copy) {
    // Opening may wipe the shard.
    const bool is_in_use = std::ranges::any_of(attachments_, [&](const auto& each) {
      return each.second.has_started && each.second.tables.contains(spec.store.name);
    });
    if (is_in_use) return false;
    GlobalTopicSnapshot snapshot = GlobalTopicSnapshot::fetch(environment, spec.topic);
    if (snapshot.topic.id != environment.layout->topics.at(spec.topic).id) {
      on_exception(fmt::format("the topic '{}' was deleted and made again", spec.topic));
      return false;
    }
    table.copy.emplace(services_, spec, std::move(snapshot), table.must_wipe,
                       [me = self(this)] { me.send(&GlobalLoader::poll_tables); });
    table.bad_records.emplace(environment, spec, table.copy->get_rows()->shard);
    table.must_wipe = false;
    table.reviewed_count = 0;
  } else if (table.needs_snapshot) {
    table.next_snapshot = GlobalTopicSnapshot::fetch(environment, spec.topic);
  }
  table.needs_snapshot = false;
  if (auto snapshot = std::exchange(table.next_snapshot, std::nullopt)) {
    table.needs_review |= snapshot->topic.cleanup != table.copy->get_snapshot().topic.cleanup;
    table.copy->observe(std::move(*snapshot));
  }

  const bool has_more = table.copy->read_batch();
  if (!table.copy->is_loaded()) return has_more;
  const std::uint64_t unreadable_count = table.copy->get_unreadable_count();
  table.needs_review |= std::exchange(table.reviewed_count, unreadable_count) != unreadable_count;
  if (table.needs_review && !is_committing_) check_table(table);
  table.failure_count = 0;
  for (const PendingQuery& query : std::exchange(table.queries, {})) answer_query(table, query);
  return has_more;
}

void GlobalLoader::check_table(Table& table) {
  const TaskGrant* writer = find_dead_letter_writer(table);
  GlobalBadRecords::Review review = table.bad_records->review_records(writer);
  std::optional<TaskFailure> failure =
      review.failure
          ? review.failure
          : check_global_cleanup(table.copy->get_snapshot(), services_.environment.tuning.local_log);
  if (failure && (!table.failure || table.failure->text() != failure->text()))
    services_.environment.diagnostics(Severity::error, failure->text());
  table.failure = std::move(failure);
  table.needs_review = !review.is_complete;
  table.is_checked |= review.is_complete;
  if (!review.outputs.empty()) commit_dead_letters(table, writer->task, std::move(review));
}

void GlobalLoader::close_table(Table& table, const TaskFailure& failure) {
  if (!table.failure || table.failure->what != failure.what)
    services_.environment.diagnostics(Severity::warning, failure.what);
  table.failure = failure;
  ++table.failure_count;
  table.copy.reset();
  table.bad_records.reset();
  table.is_checked = false;
  table.needs_review = true;
  for (auto& [task, attachment] : attachments_) {
    if (attachment.has_started) notify_subscriber(attachment);
  }
  for (const PendingQuery& query : std::exchange(table.queries, {})) query.fail(failure.what);
}

void GlobalLoader::back_off(Table& table, Micros delay) {
  table.is_backing_off = true;
  self(this).send_after(delay, [&table](GlobalLoader& loader) {
    table.is_backing_off = false;
    loader.poll_tables();
  });
}

// The ends show that the copy keeps up, which must be known several times in each `delete.retention.ms`.
void GlobalLoader::request_snapshot(const Table& table) {
  if (stopped_) return;
  const Environment& environment = services_.environment;
  const TopicInfo& topic =
      table.copy ? table.copy->get_snapshot().topic : environment.layout->topics.at(table.spec->topic);
  const std::chrono::milliseconds interval{
      std::clamp<std::int64_t>(get_delete_retention_ms(topic) / 4, 250, 10'000)};
  // A copy of the environment would keep the backend open until the timer fires.
  Environment lookup;
  lookup.log = environment.log;
  lookup.layout = environment.layout;
  lookup.schedulers = environment.schedulers;
  caller_->call_after(interval, [lookup, spec = table.spec, me = self(this)] {
    std::optional<GlobalTopicSnapshot> snapshot;
    try {
      snapshot = GlobalTopicSnapshot::fetch(lookup, spec->topic);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): without snapshots the deadline expires
    }
    me.send([spec, snapshot](GlobalLoader& loader) {
      Table& table = loader.tables_.at(spec->store.name);
      table.next_snapshot = snapshot;
      loader.poll_tables();
      loader.request_snapshot(table);
    });
  });
}

// Only one node holds a task, so no two write the same dead letter.
const TaskGrant* GlobalLoader::find_dead_letter_writer(const Table& table) const {
  for (const auto& [task, attachment] : attachments_) {
    if (has_dead_letter_order(attachment.subscriber.grant, *table.spec)) return &attachment.subscriber.grant;
  }
  const auto found = attachments_.find(get_global_dead_letter_task(*services_.environment.layout));
  return found == attachments_.end() ? nullptr : &found->second.subscriber.grant;
}

void GlobalLoader::commit_dead_letters(const Table& table, const TaskId& task,
                                       GlobalBadRecords::Review review) {
  const auto done = [me = self(this)](const std::optional<std::string>& error) {
    if (error) return;
    me.send([](GlobalLoader& loader) {
      loader.is_committing_ = false;
      loader.poll_tables();
    });
  };
  Commit commit{.task = task, .epoch = std::make_shared<Epoch>(), .done = done};
  commit.epoch->outputs = std::move(review.outputs);
  commit.epoch->drops.push_back(
      {"global table " + table.spec->store.name, DropReason::dead_letter, review.dead_letter_count});
  is_committing_ = true;
  services_.committer.send(&Committer::submit, std::move(commit));
}

void GlobalLoader::notify_subscriber(Attachment& attachment) {
  if (attachment.has_failed) return;
  const Subscriber& subscriber = attachment.subscriber;
  bool is_ready = true;
  for (const std::string& name : attachment.tables) {
    const Table& table = tables_.at(name);
    // A task that only carries an order reads nothing, and its clean end reports that the order was obeyed.
    if (table.is_checked && has_dead_letter_order(subscriber.grant, *table.spec)) continue;
    if (table.failure) {
      attachment.has_failed = true;
      return subscriber.on_failure(*table.failure);
    }
    is_ready = is_ready && table.is_checked;
  }
  if (!is_ready || std::exchange(attachment.has_started, true)) return;
  GlobalTables tables;
  for (const std::string& name : attachment.tables) tables[name] = tables_.at(name).copy->get_rows();
  subscriber.on_ready(tables);
}

void GlobalLoader::report_progress() {
  if (stopped_) return;
  for (const auto& [name, table] : tables_) {
    if (!table.copy || table.copy->is_loaded()) continue;
    services_.environment.diagnostics(
        Severity::info,
        fmt::format("the global table '{}' is loading, with {} offsets to go", name, table.copy->get_lag()));
  }
  self(this).send_after(global_report_interval, &GlobalLoader::report_progress);
}

void GlobalLoader::query(PendingQuery query) {
  if (stopped_) return query.fail("the global tables have stopped");
  Table& table = tables_.at(query.store);
  if (table.copy && table.copy->is_loaded()) return answer_query(table, query);
  if (table.failure) return query.fail(table.failure->text());
  table.queries.push_back(std::move(query));
}

void GlobalLoader::answer_query(const Table& table, const PendingQuery& query) const {
  std::vector<StoreRow> found;
  try {
    Store store{table.copy->get_rows()->shard, std::make_shared<CacheBudget>(0), 0};
    KeyValueSpace<std::string> rows{store, main_space, DefaultSerde<std::string>{}};
    found = store.answer(query.query);
    if (const Converter convert = make_global_converter(services_.environment, *table.spec, false)) {
      for (StoreRow& row : found) convert(std::string{row.value}, row.value);
    }
  } catch (const Error& error) {
    return query.fail(error.what());
  }
  query.answer(std::move(found));
}

void GlobalLoader::shut_down(const std::function<void()>& done) {
  stopped_ = true;
  for (auto& [name, table] : tables_) {
    table.copy.reset();
    table.bad_records.reset();
    for (PendingQuery& waiting : std::exchange(table.queries, {})) query(std::move(waiting));
  }
  done();
}

void GlobalLoader::on_exception(const std::string& what) {
  if (!stopped_) shut_down([&] { lost_("a global table can't be kept up: " + what); });
}

}  // namespace millrace::detail
