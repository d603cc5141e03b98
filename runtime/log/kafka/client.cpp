#include "millrace/runtime/log/kafka/client.hpp"

#include <fmt/format.h>
#include <syslog.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "millrace/runtime/log/kafka/errors.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

struct FixedProperty {
  std::string_view name;
  std::string_view value;  // empty if it differs from client to client
};

constexpr std::array<FixedProperty, 13> fixed_properties{{
    {"acks", "all"},
    {"request.required.acks", "all"},
    {"allow.auto.create.topics", "false"},
    {"auto.offset.reset", "error"},
    {"delivery.report.only.error", "true"},
    {"enable.auto.commit", "false"},
    {"auto.commit.enable", "false"},
    {"enable.auto.offset.store", "false"},
    {"enable.idempotence", "true"},
    {"enable.partition.eof", "true"},
    {"isolation.level", "read_committed"},
    {"group.id", ""},
    {"transactional.id", ""},
}};

constexpr std::array<std::string_view, 4> prefixes{"consumer.", "producer.", "admin.", "topic."};

std::string_view prefix_of(std::string_view name) {
  // Some of librdkafka's own names begin with "topic.".
  if (std::ranges::count(kafka_property_names(), name) > 0) return {};
  const auto* found = std::ranges::find_if(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
  return found == prefixes.end() ? std::string_view{} : *found;
}

// True if the property is Millrace's to set, and agrees.
bool repeats_fixed_property(std::string_view name, std::string_view value) {
  if (name == "topic.cleanup.policy" || name.starts_with("topic.retention.") ||
      name == "topic.delete.retention.ms" || name == "topic.message.timestamp.type") {
    throw SetupError{fmt::format("the setting '{}' can't be changed: internal topics depend on it", name)};
  }
  const std::string_view bare = name.substr(prefix_of(name).size());
  const auto* fixed = std::ranges::find(fixed_properties, bare, &FixedProperty::name);
  if (fixed == fixed_properties.end()) return false;
  if (value == fixed->value || (fixed->value == "all" && value == "-1")) return true;
  throw SetupError{fmt::format("the Kafka property '{}' can't be changed: exactly once depends on it", name)};
}

void set_property(rd_kafka_conf_t* conf, const std::string& name, const std::string& value) {
  std::array<char, 512> cause{};
  if (rd_kafka_conf_set(conf, name.c_str(), value.c_str(), cause.data(), cause.size()) != RD_KAFKA_CONF_OK) {
    throw SetupError{fmt::format("bad Kafka property '{}': {}", name, cause.data())};
  }
}

}  // namespace

int milliseconds_until(SteadyClock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - SteadyClock::now());
  return static_cast<int>(std::max(left, 0ms).count());
}

KafkaContext::KafkaContext(KafkaOptions options) : options_(std::move(options)) {
  if (options_.bootstrap_servers.empty()) throw SetupError{"no Kafka bootstrap servers were given"};
  std::erase_if(options_.properties,
                [](const auto& property) { return repeats_fixed_property(property.first, property.second); });
}

Properties KafkaContext::properties_after(std::string_view prefix) const {
  Properties found;
  for (const auto& [name, value] : options_.properties) {
    if (prefix_of(name) == prefix) found[name.substr(prefix.size())] = value;
  }
  return found;
}

void KafkaContext::log(int level, const char* facility, const char* text) {
  // Every client gets every property, and would warn of those meant for the other kind.
  if (!options_.diagnostics || std::string_view{facility} == "CONFWARN") return;
  if (level < LOG_DEBUG) {
    const std::scoped_lock lock{mutex_};
    auto& quiet_until = quiet_until_[facility];
    if (SteadyClock::now() < quiet_until) return;
    quiet_until = SteadyClock::now() + 10s;
  }
  // librdkafka recovers from its own errors, or else a call throws.
  const Severity severity = level <= LOG_WARNING ? Severity::warning : Severity::debug;
  options_.diagnostics(severity, fmt::format("Kafka client: {}", text));
}

KafkaClient::KafkaClient(KafkaContext& context, ClientRole role, const Properties& tuning,
                         const std::function<void(rd_kafka_conf_t*)>& prepare)
    : context_(context), role_(role) {
  const KafkaOptions& options = context.options();
  const Properties common{{"bootstrap.servers", options.bootstrap_servers},
                          {"client.id", options.client_id.empty() ? "millrace" : options.client_id},
                          {"allow.auto.create.topics", "false"},
                          {"enable.metrics.push", "false"},
                          {"metadata.max.age.ms", "900000"},
                          {"reconnect.backoff.ms", "20"},
                          {"reconnect.backoff.max.ms", "1000"},
                          {"retry.backoff.ms", "10"},
                          {"socket.keepalive.enable", "true"},
                          {"socket.nagle.disable", "true"},
                          {"topic.metadata.propagation.max.ms", "5000"},
                          // Nothing else tells that a silent broker's partitions have new leaders.
                          {"topic.metadata.refresh.interval.ms", "5000"}};
  KafkaPtr<rd_kafka_conf_t, rd_kafka_conf_destroy> conf{rd_kafka_conf_new()};
  for (const Properties& properties :
       {common, tuning, context.properties_after(""),
        context.properties_after(prefixes.at(static_cast<std::size_t>(role)))}) {
    for (const auto& [name, value] : properties) set_property(conf.get(), name, value);
  }
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), on_log);
  rd_kafka_conf_set_background_event_cb(conf.get(), on_event);
  // With delivery reports as events, a flush waits on a condition variable instead of polling every 10 ms.
  rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_DR);
  if (role == ClientRole::producer) {
    rd_kafka_conf_set_throttle_cb(
        conf.get(), [](rd_kafka_t*, const char*, std::int32_t, int delay_ms, void* client) {
          static_cast<KafkaClient*>(client)->context_.producer_throttle.record_delay(
              std::chrono::milliseconds{delay_ms});
        });
  }
  connections_.install_interceptor(conf.get());
  if (prepare) prepare(conf.get());

  std::array<char, 512> cause{};
  const auto type = role == ClientRole::consumer ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER;
  handle_.reset(rd_kafka_new(type, conf.get(), cause.data(), cause.size()));
  if (!handle_) throw SetupError{fmt::format("bad Kafka properties: {}", cause.data())};
  std::ignore = conf.release();  // the handle has taken it
  const KafkaQueue main{rd_kafka_queue_get_main(get())};
  const KafkaQueue background{rd_kafka_queue_get_background(get())};
  rd_kafka_queue_forward(main.get(), background.get());
  registration_ = context.get_watchdog().register_client(*this);
}

std::string KafkaClient::get_property(const char* name) const {
  std::array<char, 32> text{};
  std::size_t size = text.size();
  rd_kafka_conf_get(rd_kafka_conf(get()), name, text.data(), &size);
  return text.data();
}

std::int64_t KafkaClient::number_property(const char* name) const { return std::stoll(get_property(name)); }

void KafkaClient::rebootstrap_if_needed() {
  if (connections_.take_rebootstrap_request() && get_property("metadata.recovery.strategy") != "none")
    rd_kafka_brokers_add(get(), context_.options().bootstrap_servers.c_str());
}

KafkaTopic KafkaClient::topic(const std::string& name) const {
  KafkaTopic topic{rd_kafka_topic_new(get(), name.c_str(), nullptr)};
  if (!topic) fail(fmt::format("use topic '{}'", name), rd_kafka_last_error());
  return topic;
}

void KafkaClient::check_deliveries() const {
  std::unique_lock lock{mutex_};
  const auto code = delivery_code_;
  if (!code) return;
  const std::string action = fmt::format("write to topic '{}'", undelivered_topic_);
  lock.unlock();
  fail(action, code);
}

void KafkaClient::check_interruption(std::string_view action) const {
  if (context_.interruption().stop_requested())
    fail(action, RD_KAFKA_RESP_ERR__INTR, {.detail = "the log is being closed"});
}

void KafkaClient::connect(std::chrono::milliseconds patience) const {
  const auto deadline = SteadyClock::now() + patience;
  for (auto slice = 250ms;; slice = std::min(slice * 2, 2000ms)) {
    check_interruption("connect");
    const rd_kafka_metadata_t* metadata = nullptr;
    const int timeout = milliseconds_until(std::min(deadline, SteadyClock::now() + slice));
    const auto code = rd_kafka_metadata(get(), 0, nullptr, &metadata, timeout);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return rd_kafka_metadata_destroy(metadata);
    if (is_setup_error(last_code_)) fail("connect", last_code_);
    if (SteadyClock::now() >= deadline) fail("connect", code);
  }
}

void KafkaClient::fail(std::string_view action, rd_kafka_resp_err_t code, FailureNotes notes) const {
  constexpr std::array<std::string_view, 3> usual_rights{"Read", "Write", "Describe"};
  // After a fatal error, every other only follows from it.
  std::array<char, 512> fatal{};
  if (const auto fatal_code = rd_kafka_fatal_error(get(), fatal.data(), fatal.size())) {
    code = fatal_code;
    notes.detail = fatal.data();
  }
  const bool has_detail = notes.detail != nullptr && *notes.detail != '\0';
  auto message = fmt::format("Kafka at {}: can't {}: {}", context_.options().bootstrap_servers, action,
                             has_detail ? notes.detail : rd_kafka_err2str(code));
  const bool uses_oidc = get_property("sasl.oauthbearer.method") == "oidc";
  if (uses_oidc && connections_.has_logged_in())
    code = classify_reauthentication_error(code, token_http_status_);
  if (code < RD_KAFKA_RESP_ERR__END) {
    // librdkafka retries a token request for over a minute before it reports an error.
    const bool awaits_token = uses_oidc && !connections_.has_attempted_connection();
    const std::scoped_lock lock{mutex_};
    if (!last_error_.empty()) {
      message += fmt::format(" (the client's last error: {})", last_error_);
    } else if (awaits_token) {
      message += " (sasl.oauthbearer.token.endpoint.url has not returned an OAUTHBEARER token)";
    }
  }
  throw_kafka_error(code, std::move(message),
                    notes.right.empty() ? usual_rights.at(static_cast<std::size_t>(role_)) : notes.right);
}

void KafkaClient::on_event(rd_kafka_t* /*handle*/, rd_kafka_event_t* event, void* client) {
  const KafkaPtr<rd_kafka_event_t, rd_kafka_event_destroy> owned{event};
  const auto code = rd_kafka_event_error(event);
  auto& self = *static_cast<KafkaClient*>(client);
  const std::scoped_lock lock{self.mutex_};
  if (rd_kafka_event_type(event) == RD_KAFKA_EVENT_DR) {
    while (const auto* message = rd_kafka_event_message_next(event)) {
      if (!message->err || self.delivery_code_) continue;
      self.delivery_code_ = message->err;
      self.undelivered_topic_ = rd_kafka_topic_name(message->rkt);
    }
  }
  if (rd_kafka_event_type(event) != RD_KAFKA_EVENT_ERROR || code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
    return;
  self.last_error_ = rd_kafka_event_error_string(event);
  self.last_code_ = connection_error(code, self.last_error_, self.token_http_status_);
}

void KafkaClient::on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text) {
  auto& self = *static_cast<KafkaClient*>(rd_kafka_opaque(handle));
  if (const auto status = parse_token_http_status(facility, text)) self.token_http_status_ = *status;
  self.context_.log(level, facility, text);
}

}  // namespace millrace::detail
