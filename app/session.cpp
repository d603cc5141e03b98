#include "millrace/app/session.hpp"

#include "millrace/cluster/query_codec.hpp"

namespace millrace::detail {

std::shared_ptr<const Layout> Session::layout() const {
  const Notices posted = notices->await([](const Notices& now) { return now.layout != nullptr; });
  client.check_running();
  return posted.layout;
}

StoreAccess Session::access(const std::string& store, FromStandby standby) const {
  if (const auto global = plan->globals.find(store); global != plan->globals.end()) {
    return {.spec = &global->second.store,
            .partitions = 1,
            .ask = [client = client, store](std::int32_t /*partition*/, const StoreQuery& question) {
              return AwaitRows{[=] { return client.query_global(store, question); }};
            }};
  }
  const std::size_t stage = plan->stage_of_store(store);
  return {.spec = &plan->stores.at(store),
          .partitions = layout()->stages[stage].tasks,
          .ask = [client = client, store, stage = plan->stages[stage].name, standby = std::move(standby)](
                     std::int32_t partition, const StoreQuery& question) {
            wire::Query query = to_wire(question);
            query.set_task(TaskId{stage, partition}.text());
            query.set_store(store);
            query.set_standby(standby != nullptr);
            return AwaitRows{[await = client.query(query), standby] {
              wire::Reply reply = await();
              if (standby)
                standby({std::chrono::milliseconds{reply.milliseconds_behind()}, reply.offsets_behind()});
              return rows_of(std::move(reply));
            }};
          }};
}

}  // namespace millrace::detail
