#include "millrace/app/config/java_names.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

namespace millrace::detail {
namespace {

// These stand for settings of the whole node, whichever client they were meant for.
constexpr std::size_t node_synonyms = 7;

constexpr auto all_synonyms = std::to_array<Synonym>({
    {"auto.offset.reset", "start.from"},
    {"errors.dead.letter.queue.topic.name", "dead.letter.topic"},
    {"metadata.broker.list", "bootstrap.servers"},
    {"num.standby.replicas", "standbys"},
    {"num.stream.threads", "threads"},
    {"schema.registry.basic.auth.credentials.source", "basic.auth.credentials.source"},
    {"schema.registry.basic.auth.user.info", "basic.auth.user.info"},
    {"compression.codec", "compression.type"},
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"max.request.size", "message.max.bytes"},
    {"sasl.mechanisms", "sasl.mechanism"},
});

constexpr const char* java_only_names =
    // Kafka Streams'
    "acceptable.recovery.lag application.server buffered.records.per.partition built.in.metrics.version "
    "cache.max.bytes.buffering commit.interval.ms default.client.supplier "
    "default.deserialization.exception.handler "
    "default.dsl.store default.key.serde default.list.key.serde.inner default.list.key.serde.type "
    "default.list.value.serde.inner default.list.value.serde.type default.production.exception.handler "
    "default.timestamp.extractor default.value.serde deserialization.exception.handler "
    "dsl.store.suppliers.class "
    "ensure.explicit.internal.resource.naming log.summary.interval.ms max.task.idle.ms max.warmup.replicas "
    "poll.ms "
    "probing.rebalance.interval.ms processing.exception.handler processor.wrapper.class "
    "production.exception.handler "
    "rack.aware.assignment.non_overlap_cost rack.aware.assignment.strategy rack.aware.assignment.tags "
    "rack.aware.assignment.traffic_cost repartition.purge.interval.ms rocksdb.config.setter "
    "state.cleanup.delay.ms "
    "statestore.cache.max.bytes task.assignor.class task.timeout.ms topology.optimization upgrade.from "
    "window.size.ms windowed.inner.class.serde windowstore.changelog.additional.retention.ms "
    // the clients'
    "auto.include.jmx.reporter buffer.memory default.api.timeout.ms exclude.internal.topics "
    "interceptor.classes key.deserializer key.serializer max.block.ms max.poll.records metadata.max.idle.ms "
    "metric.reporters metrics.num.samples metrics.recording.level metrics.sample.window.ms "
    "partitioner.adaptive.partitioning.enable partitioner.availability.timeout.ms partitioner.class "
    "partitioner.ignore.keys receive.buffer.bytes send.buffer.bytes socket.connection.setup.timeout.max.ms "
    "value.deserializer value.serializer "
    // No consumer joins a group.
    "group.id group.instance.id group.protocol partition.assignment.strategy "
    // security
    "sasl.client.callback.handler.class sasl.kerberos.ticket.renew.jitter "
    "sasl.kerberos.ticket.renew.window.factor "
    "sasl.login.callback.handler.class sasl.login.class sasl.login.connect.timeout.ms "
    "sasl.login.read.timeout.ms "
    "sasl.login.refresh.buffer.seconds sasl.login.refresh.min.period.seconds "
    "sasl.login.refresh.window.factor "
    "sasl.login.refresh.window.jitter security.providers ssl.enabled.protocols ssl.engine.factory.class "
    "ssl.keymanager.algorithm ssl.protocol ssl.provider ssl.secure.random.implementation "
    "ssl.trustmanager.algorithm "
    // the registry's serdes'
    "latest.compatibility.strict max.schemas.per.subject normalize.schemas specific.avro.reader "
    "use.latest.version";

const std::vector<std::string>& java_only() {
  static const std::vector<std::string> names = absl::StrSplit(java_only_names, ' ');
  return names;
}

void translate_value(const std::string& bare, Property& property) {
  std::string& value = property.value;
  if (bare == "processing.guarantee" && absl::AsciiStrToLower(value) == "exactly_once_v2")
    value = "exactly_once";
  if (bare == "ssl.endpoint.identification.algorithm" && value.empty()) value = "none";
  if (bare == "check.crcs" || bare.starts_with("enable.") || bare == "isolation.level" || bare == "acks")
    absl::AsciiStrToLower(&value);
  // Turning the cache off is how Kafka Streams is made to send every update.
  if ((bare == "statestore.cache.max.bytes" || bare == "cache.max.bytes.buffering") && value == "0") {
    property.name = "keep.every.update";
    value = "true";
  }
}

}  // namespace

std::span<const Synonym> synonyms() { return all_synonyms; }

std::pair<std::string, std::string> split_role(const std::string& name) {
  for (const std::string role : {"consumer.", "producer.", "admin."}) {
    if (name.starts_with(role)) return {role, name.substr(role.size())};
  }
  return {"", name};
}

void translate_name(Property& property) {
  std::string& name = property.name;
  if (name.starts_with("kafka.") || name.starts_with("main.consumer.")) name.erase(0, name.find('.') + 1);
  const auto [role, bare] = split_role(name);
  translate_value(bare, property);
  const auto* synonym = std::ranges::find(all_synonyms, bare, &Synonym::theirs);
  if (synonym == all_synonyms.end()) return;
  name = (synonym < all_synonyms.begin() + node_synonyms ? "" : role) + std::string{synonym->ours};
}

bool is_java_only(const std::string& name) {
  for (const char* prefix :
       {"restore.consumer.", "global.consumer.", "client.tag.", "confluent.monitoring."}) {
    if (name.starts_with(prefix)) return true;
  }
  constexpr std::string_view registry = "schema.registry.";
  const std::string bare =
      name.starts_with(registry) ? name.substr(registry.size()) : split_role(name).second;
  return std::ranges::count(java_only(), bare) > 0;
}

std::vector<std::string> java_names() {
  std::vector<std::string> names = java_only();
  for (const Synonym& synonym : all_synonyms) names.emplace_back(synonym.theirs);
  return names;
}

}  // namespace millrace::detail
