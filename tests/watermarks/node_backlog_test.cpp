// A node that finds a backlog in a topology whose stages form cycles.
#include <boost/test/unit_test.hpp>
#include <thread>

#include "millrace/millrace.hpp"
#include "replay.hpp"
#include "tests/cluster/rig/rig.hpp"

namespace watermarks_test {
namespace {

struct BacklogRig : rig::Rig {
  static constexpr std::int32_t partition_count = 4;

  /// Writes the keys from `first` up to `end`, 10 ms apart. Each value is its key.
  void write_numbers(const string& name, int first, int end) const {
    std::map<std::int32_t, RecordBuffer> buffers;
    for (int number = first; number < end; ++number) {
      const string key = std::to_string(number);
      buffers[partition_for(key, partition_count)].append({key, key, 1 + (Timestamp{10} * number)});
    }
    std::vector<Append> appends;
    appends.reserve(buffers.size());
    for (const auto& [partition, records] : buffers) appends.push_back({{topic(name), partition}, &records});
    log->open_writer(id + "-numbers")->commit(appends);
  }

  [[nodiscard]] std::vector<Offset> find_position_topic_ends() const {
    return log->ends(partitions("millrace-positions"), End::written);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(node_backlog, BacklogRig)

BOOST_AUTO_TEST_CASE(cycles_lose_nothing_in_an_outage_and_then_stop_sending_progress) {
  Topology topology{id};
  const TextStream in = topology.stream<string, string>(topic("in"));
  const auto get_next_key = [](const string& value) { return std::to_string(std::stoi(value) + 1); };
  in.join(in.select_key(get_next_key), Concatenate{}, {.before = 1s, .after = 1s, .grace = 0s}, "pairs")
      .to(topic("pairs"));
  const auto get_customer = [](const string& order) { return std::to_string(std::stoi(order) % 10); };
  const auto keep_customer = [](const string& /*order*/, const string& customer) { return customer; };
  const TextStream customers =
      in.to_table("orders")
          .foreign_key_join(topology.table<string, string>(topic("customers")), get_customer, keep_customer)
          .to_stream()
          .select_key([](const string& customer) { return customer; });
  count_by_key(customers, 10s, "counts");

  for (const char* name : {"in", "customers"}) create(name, partition_count);
  write_numbers("customers", 0, 10);
  write_numbers("in", 0, 10);
  start(topology, "a")->wait_until_idle();
  write_numbers("in", 10, 6001);
  const auto node = start(topology, "a");
  node->wait_until_idle();

  BOOST_TEST(read("pairs").size() == 6000U);
  BOOST_TEST(node->status().dropped.empty());
  BOOST_TEST(rig::eventually([&] {
    const std::vector<Offset> before = find_position_topic_ends();
    std::this_thread::sleep_for(1s);
    return find_position_topic_ends() == before;
  }));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace watermarks_test
