#include "millrace/app/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "millrace/actors/outbox.hpp"
#include "millrace/app/defaults.hpp"
#include "millrace/app/machinery.hpp"
#include "millrace/app/monitor/monitor.hpp"
#include "millrace/app/repair/reset.hpp"
#include "millrace/app/subscription.hpp"
#include "millrace/app/survey.hpp"
#include "millrace/proto/error_values.hpp"
#include "millrace/proto/system_time.hpp"
#include "millrace/runtime/dsl/topology.hpp"
#include "millrace/runtime/task/destinations.hpp"

namespace millrace {

using namespace detail;

namespace {

bool is_ready(const Notices& notices) { return notices.ready; }

template <class Condition>
void poll_until(Condition condition) {
  using namespace std::chrono_literals;
  for (auto pause = 500us; !condition(); pause = std::min<Micros>(pause * 5 / 4, 50ms))
    std::this_thread::sleep_for(pause);
}

}  // namespace

struct Node::State {
  Settings settings;
  Intent intent;
  std::shared_ptr<SchemaRegistry> registry = open_registry(settings);

  std::mutex mutex{};
  bool stopped = false;
  std::unique_ptr<Monitor> monitor{};
  std::unique_ptr<Machinery> machinery{};
  /// Stopped, but a user function still runs on one of its threads.
  std::unique_ptr<Machinery> blocked_machinery{};
  std::optional<Session> session{};
  std::shared_ptr<NoticeBoard> notices{};
  /// Only ever added to.
  std::list<Subscription> subscriptions{};

  std::mutex topics_mutex{};
  std::map<std::string, TopicInfo> topics{};
  std::chrono::steady_clock::time_point topics_expire_at{};
  std::atomic<std::uint32_t> writes = 0;

  Session running() {
    const std::scoped_lock lock{mutex};
    if (!session) throw Error{stopped ? "the node has stopped" : "the node has not been started"};
    return *session;
  }

  std::vector<Subscription*> all_subscriptions() {
    const std::scoped_lock lock{mutex};
    std::vector<Subscription*> all;
    for (Subscription& subscription : subscriptions) all.push_back(&subscription);
    return all;
  }

  TopicInfo find_topic(Log& log, const std::string& name) const {
    auto found = log.find_topic(name);
    if (!found && intent.create_with > 0) {
      const TopicSpec spec{name, intent.create_with};
      log.create({&spec, 1});
      settings.diagnostics(Severity::info, "created the topic " + name);
      found = log.find_topic(name);
    }
    if (!found) throw SetupError{fmt::format("the topic '{}' does not exist on {}", name, log.description())};
    return *found;
  }

  /// As it was at most `pattern_poll` ago.
  TopicInfo recent_topic(Log& log, const std::string& name) {
    const std::scoped_lock lock{topics_mutex};
    if (const auto now = std::chrono::steady_clock::now(); now >= topics_expire_at) {
      topics.clear();
      topics_expire_at = now + settings.pattern_poll;
    }
    if (!topics.contains(name)) topics.emplace(name, find_topic(log, name));
    return topics.at(name);
  }

  void start(Subscription& subscription, const std::shared_ptr<Log>& log) const {
    subscription.start(log, find_topic(*log, subscription.topic()).partitions, settings.diagnostics,
                       settings.pattern_poll);
  }

  void open() {
    const WithoutSigpipe guard;
    monitor = std::make_unique<Monitor>(settings);
    machinery = std::make_unique<Machinery>(settings, intent, registry);
    if (!monitor->url().empty())
      settings.diagnostics(Severity::info, "the dashboard is at " + monitor->url());
    // A missing topic is found before anything is made for the application.
    lay_out(intent, *machinery->log(), settings.diagnostics);
    for (Subscription& subscription : subscriptions) start(subscription, machinery->log());
    notices = machinery->notices();
    ClusterClient client = machinery->join(monitor->url());
    const NodeContext& context = machinery->context();
    session = Session{intent.plan,  machinery->log(), registry, notices, context.environment.board,
                      context.self, std::move(client)};
    monitor->watch(*session);
  }
};

Node::Node(const Topology& topology, Settings settings) {
  settings = completed(std::move(settings), topology.graph().name());
  set_error_values_enabled(settings.show_values_in_errors);
  state_ = std::make_unique<State>(settings, intent_of(settings, plan_of(topology.graph(), settings)));
}

Node::~Node() {
  stop();
  // One of them may be inside a `stop` of its own.
  for (Subscription* subscription : state_->all_subscriptions()) subscription->stop();
}

TopicUse Node::topic_use(const std::string& topic) const {
  return {.registry = state_->registry, .topic = topic, .patience = state_->settings.timeout};
}

void Node::start() {
  std::unique_lock lock{state_->mutex};
  if (state_->notices) throw Error{"a node starts only once"};
  if (state_->stopped) return;
  try {
    state_->open();
    lock.unlock();
    if (const auto failure = state_->notices->await(is_ready).failure) std::rethrow_exception(failure);
  } catch (...) {
    if (lock) lock.unlock();
    stop();
    throw;
  }
}

void Node::stop() {
  std::unique_lock lock{state_->mutex};
  const bool is_first = !std::exchange(state_->stopped, true);
  auto machinery = std::move(state_->machinery);
  auto monitor = std::move(state_->monitor);
  const auto notices = state_->notices;
  lock.unlock();
  if (!is_first) {
    if (notices) notices->await([](const Notices&) { return false; });
    return;
  }
  if (monitor) monitor->begin_leaving();
  if (machinery && machinery->stop()) machinery.reset();
  monitor.reset();
  for (Subscription* subscription : state_->all_subscriptions()) subscription->stop();
  lock.lock();
  state_->session.reset();
  state_->blocked_machinery = std::move(machinery);
}

bool Node::has_blocked_functions() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->blocked_machinery != nullptr;
}

void Node::wait() {
  std::unique_lock lock{state_->mutex};
  if (!state_->notices && !state_->stopped) throw Error{"the node has not been started"};
  const auto notices = state_->notices;
  lock.unlock();
  if (!notices) return;
  if (const auto failure = notices->await([](const Notices&) { return false; }).failure)
    std::rethrow_exception(failure);
}

void Node::write_bytes(const std::string& topic, const RecordBuffer& records, std::size_t window_bytes) try {
  const Session session = state_->running();
  TopicInfo info = state_->recent_topic(*session.log, topic);
  // Keys go where the tasks expect them.
  const auto layout = session.layout();
  if (const auto laid_out = layout->topics.find(topic); laid_out != layout->topics.end())
    info.partitions = laid_out->second.partitions;
  const Timestamp now = detail::system_time();
  // As with Java's producer, a batch's records without keys stay together.
  const auto keyless =
      static_cast<std::int32_t>(state_->writes++ % static_cast<std::uint32_t>(info.partitions));

  Outbox outbox{[&](const std::string&) { return destination_of(info); }};
  Outbox::Topic& destination = outbox.topic(topic);
  RecordCursor cursor{records.bytes()};
  for (RecordView record; cursor.next(record);) {
    if (record.timestamp == no_time) record.timestamp = now;
    if (record.timestamp < 0)
      throw Error{fmt::format("a record for the topic '{}' has a negative timestamp", topic)};
    destination.append(destination.partition_of(record.key, window_bytes, keyless), record);
  }
  std::vector<Output> outputs;
  outbox.move_to(outputs);
  if (!outputs.empty()) session.client.write(std::move(outputs));
} catch (const Error&) {
  // The topic's limit may have changed.
  const std::scoped_lock lock{state_->topics_mutex};
  state_->topics.erase(topic);
  throw;
}

void Node::subscribe_bytes(const std::string& topic, From from,
                           std::function<void(std::span<const LogRecord>)> hear) {
  std::list<Subscription> added;
  added.emplace_back(topic, from, std::move(hear));
  const WithoutSigpipe guard;
  const std::scoped_lock lock{state_->mutex};
  if (state_->stopped) throw Error{"the node has stopped"};
  if (state_->session) state_->start(added.front(), state_->session->log);
  state_->subscriptions.splice(state_->subscriptions.end(), added);
}

StoreAccess Node::access(const std::string& store, FromStandby standby) {
  return state_->running().access(store, std::move(standby));
}

void Node::wait_until_idle() {
  const Session session = state_->running();
  while (true) {
    const std::vector<TopicPartition> globals = session.layout()->global_partitions();
    std::vector<TopicPartition> inputs = session.layout()->input_partitions();
    inputs.insert(inputs.begin(), globals.begin(), globals.end());
    // Another writer's last commit may not have reached the stable end yet.
    constexpr End end = End::written;
    const std::vector<Offset> ends = session.log->ends(inputs, end);
    poll_until([&] {
      const Survey survey = session.client.survey();
      return has_committed(survey, inputs, ends) &&
             all_have_read(survey, globals, std::span{ends}.first(globals.size()));
    });
    for (Subscription* subscription : state_->all_subscriptions()) {
      const std::vector<Offset> output_ends = session.log->ends(subscription->partitions(), end);
      poll_until([&] {
        session.client.check_running();
        return subscription->has_heard(output_ends);
      });
    }
    if (session.log->ends(inputs, end) == ends) return;
  }
}

Status Node::status() { return status_of(state_->running().client.survey()); }

std::string Node::http_url() const { return state_->running().self.http(); }

void reset_application(const Topology& topology, Settings settings) {
  settings = completed(std::move(settings), topology.graph().name());
  for (const auto& [topic, holds] : reset(settings, {}).deletions)
    settings.diagnostics(Severity::warning, fmt::format("deleted the topic {}, with {}", topic, holds));
  settings.diagnostics(Severity::info, fmt::format("the application '{}' is reset", settings.application_id));
}

}  // namespace millrace
