#include "millrace/app/config/table.hpp"

namespace millrace::detail {
namespace {

using namespace field;
using enum SettingReach;
using Rows = std::vector<Setting>;

Rows log_rows(Settings& s) {
  const auto bind = [&s](const std::string& name, const std::string& topic) { s.bindings[name] = topic; };
  return {
      {"bootstrap.servers", text(s.bootstrap_servers, "HOST:PORT"),
       "Run on Kafka, instead of the embedded log", connection},
      {"require.broker", toggle(s.require_broker), "Refuse to start without bootstrap servers", connection},
      {"processing.guarantee", choice(s.guarantee, {"exactly_once", "at_least_once"}),
       "At least once needs no transactions", connection},
      {"application.id", text(s.application_id, "ID"),
       "Nodes with the same id are one cluster; by default the topology's name"},
      {"data.dir", text(s.data_dir, "DIR"), "Holds the embedded log and, by default, state", connection},
      {"state.dir", text(s.state_dir, "DIR"), "This node's own folder for state"},
      {"bind", pairs(s.bindings, "NAME=TOPIC", bind), "Use this topic where the topology says NAME"},
      {"create.topics", toggle(s.create_topics), "Make missing topics on Kafka too"},
      {"partitions", count(s.partitions, 1), "For the topics that it makes"},
      {"replication.factor", count(s.replication_factor, -1),
       "For new topics, internal ones too; by default the Kafka cluster's", connection},
      {"start.from", choice(s.reset, {"earliest", "latest"}),
       "Where a stream starts in a topic it has never read"},
      {"pattern.poll", span(s.pattern_poll), "How often a node looks for new topics and partitions"},
  };
}

Rows registry_rows(RegistrySettings& r) {
  return {
      {"schema.registry.url", secret(r.url, "URL"), "By default the embedded log has a registry of its own",
       connection},
      {"basic.auth.user.info", secret(r.user_info, "USER:PASSWORD"),
       "For the registry; safer in a file or the environment", connection},
      {"schema.registry.ssl.ca.location", text(r.ca_file, "FILE"), "The authority to trust", connection},
      {"schema.registry.ssl.certificate.location", text(r.certificate_file, "FILE"),
       "This client's certificate", connection},
      {"schema.registry.ssl.key.location", secret(r.key_file, "FILE"), "Its private key", connection},
      {"missing.schema.grace", span(r.missing_schema_grace), "How long to retry an unknown schema id",
       connection},
      {"auto.register.schemas", boolean(r.auto_register), "If false, wait for others to register them",
       connection},
  };
}

Rows text_rows(Flags& f) {
  const auto add = [&f](const std::string& topic, const std::string& file) {
    f.inputs.push_back({topic, file});
  };
  return {
      {"input", pairs(f.inputs, "TOPIC=FILE", add), "Write each line as a record; - is standard input"},
      {"output", texts(f.outputs, "TOPIC"), "Print the records that are committed from now on"},
      {"key.separator", text(f.key_separator, "TEXT"), "Stands between a line's key and its value"},
      {"ready.fd", count(f.ready_descriptor), "Write a line to this descriptor once the node runs", flag},
      {"until.idle", toggle(f.until_idle), "Leave once all input is processed"},
  };
}

Rows processing_rows(Settings& s) {
  return {
      {"threads", count(s.threads), "For the topology's functions; by default one for each core"},
      {"memory", size(s.memory), "For batches, caches, RocksDB and Kafka's queues"},
      {"keep.every.update", toggle(s.keep_every_update), "Never coalesce a table's updates"},
      {"show.values.in.errors", toggle(s.show_values_in_errors), "Quote rejected record values in errors"},
      {"future.tolerance", span(s.future_tolerance), "A timestamp further ahead moves no clock"},
      {"dead.letter.topic", text(s.dead_letter_topic, "TOPIC"),
       "Send bad records there, instead of halting their tasks"},
      {"retry.back.off", span(s.retry_back_off), "A failed task's first rest"},
      {"timeout", span(s.timeout), "How long a write or a query waits for a task that is restarting"},
  };
}

Rows cluster_rows(Settings& s) {
  return {
      {"listen", text(s.network.listen, "HOST:PORT"), "For other nodes; beyond loopback it needs --tls-dir"},
      {"advertise", text(s.network.advertise, "HOST[:PORT]"), "Where other nodes reach this one"},
      {"tls.dir", text(s.network.tls_dir, "DIR"), "Holds ca.pem, node.pem and node.key"},
      {"node.name", text(s.node_name, "NAME"), "For logs and status"},
      {"capacity", count(s.capacity), "This node's relative share of tasks; by default its threads"},
      {"rack", text(s.rack, "NAME"), "Standbys go to other racks"},
      {"standbys", count(s.standbys), "Copies of each task's state on other nodes"},
      {"drain.timeout", span(s.drain_timeout), "How long a leaving node waits for others to warm its tasks"},
  };
}

Rows http_rows(HttpSettings& h) {
  return {
      {"http.listen", text(h.listen, "HOST:PORT|off"),
       "For health, metrics and the dashboard; by default a free port on loopback"},
      {"http.token", secret(h.token, "TEXT"), "Requests must bring it; needed beyond loopback"},
      {"http.token.file", secret_file(h.token), "Holds the token"},
      {"http.metrics.token", secret(h.metrics_token, "TEXT"), "A second token, valid only for /metrics"},
      {"http.metrics.token.file", secret_file(h.metrics_token), "Holds the metrics token"},
      {"http.certificate", text(h.certificate_file, "FILE"), "Serve HTTPS with this PEM certificate"},
      {"http.key", text(h.key_file, "FILE"), "Its private key"},
      {"http.plaintext", toggle(h.plaintext), "Do not serve HTTPS with the certificate in --tls-dir"},
      {"http.probe.listen", text(h.probe_listen, "HOST:PORT|off"),
       "A second port for the health probes only, without TLS"},
      {"http.allowed.host", texts(h.allowed_hosts, "NAME"),
       "A further name that browsers may use for this node"},
  };
}

Rows logging_rows(Settings& s) {
  return {
      {"log.level", choice(s.log_level, {"debug", "info", "warning", "error"}),
       "The least severe lines to log", connection},
      {"log.format", choice(s.log_format, {"text", "json"}), "How they are written to standard error"},
  };
}

Rows repair_rows(Settings& s) {
  return {
      {"drop.state", texts(s.drop_state, "NAME"),
       "Delete this store or repartition if it does not fit the topology"},
      {"discard.unread", toggle(s.discard_unread),
       "Allow deleting repartition records that no task has processed"},
      {"retry.crashed", toggle(s.retry_crashed), "Try again the tasks that were halted for crashing"},
  };
}

Rows action_rows(Flags& f) {
  return {
      {"list.bindings", toggle(f.list_bindings), "Print the names of the inputs and outputs", flag},
      {"describe", toggle(f.describe), "Print the plan", flag},
      {"make.certificates", text(f.make_certificates, "DIR"), "Make the files of --tls-dir for a new cluster",
       flag},
      {"reset", toggle(f.reset), "Delete all state and positions", flag},
      {"take.over", text(f.take_over.from, "ID"),
       "Copy a stopped Kafka Streams application's offsets and stores", flag},
      {"carry", texts(f.take_over.carry, "OURS=THEIRS"),
       "With --take-over: their name for a store or repartition", flag},
      {"leave", texts(f.take_over.leave, "NAME"), "With --take-over: accept that this is not carried", flag},
      {"dry.run", toggle(f.take_over.dry_run), "With --take-over: only print what would happen", flag},
      {"json", toggle(f.take_over.json), "With --take-over: print JSON", flag},
  };
}

}  // namespace

std::vector<SettingGroup> settings_table(Flags& flags) {
  Settings& settings = flags.settings;
  return {
      {"The log", log_rows(settings)},           {"The schema registry", registry_rows(settings.registry)},
      {"Text in and out", text_rows(flags)},     {"Processing", processing_rows(settings)},
      {"The cluster", cluster_rows(settings)},   {"HTTP", http_rows(settings.http)},
      {"Logging", logging_rows(settings)},       {"Repair", repair_rows(settings)},
      {"Instead of running", action_rows(flags)}};
}

}  // namespace millrace::detail
