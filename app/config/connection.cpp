#include "millrace/app/config/connection.hpp"

#include <filesystem>

#include "millrace/runtime/log/embedded_log.hpp"
#include "millrace/runtime/log/kafka_log.hpp"
#include "millrace/runtime/log/local_registry.hpp"
#include "millrace/runtime/task/environment.hpp"

namespace millrace::detail {

void check_connection(const Settings& settings) {
  if (settings.data_dir.empty()) throw SetupError{"the data folder has no name"};
  if (!is_embedded(settings)) return;
  if (settings.require_broker)
    throw SetupError{"a broker's address is required: set --bootstrap-servers or MILLRACE_BOOTSTRAP_SERVERS"};
  if (!settings.kafka.empty()) {
    throw SetupError{"the Kafka property '" + settings.kafka.begin()->first +
                     "' was given without bootstrap servers, so the embedded log would be used"};
  }
}

std::unique_ptr<Log> open_log(const Settings& settings) {
  if (is_embedded(settings))
    return open_embedded_log(std::filesystem::path{settings.data_dir} / "log.sqlite");
  return open_kafka_log({.bootstrap_servers = settings.bootstrap_servers,
                         .properties = settings.kafka,
                         .client_id = settings.application_id,
                         .memory_bytes = MemoryBudget{settings.memory}.prefetch(),
                         .diagnostics = settings.diagnostics,
                         .replication_factor = settings.replication_factor,
                         .transactions = settings.guarantee == Guarantee::exactly_once,
                         .application = settings.application_id});
}

std::shared_ptr<SchemaRegistry> open_registry(const Settings& settings) {
  if (!settings.registry.url.empty()) return open_http_registry(settings.registry);
  if (!is_embedded(settings)) return nullptr;
  return open_local_registry(std::filesystem::path{settings.data_dir} / "schemas.sqlite");
}

}  // namespace millrace::detail
