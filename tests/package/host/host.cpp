// A user's program that embeds Millrace, and also calls librdkafka and Protobuf itself.

#include <librdkafka/rdkafka.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <millrace/millrace.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tally.pb.h"

namespace {

void expect(bool condition, const std::string& failure) {
  if (!condition) throw std::runtime_error(failure);
}

std::vector<std::string> split(const std::string& line) {
  std::istringstream words{line};
  return {std::istream_iterator<std::string>{words}, {}};
}

std::int64_t count_hellos(const char* data_dir) {
  millrace::Topology topology{"word-count"};
  topology.stream<std::string, std::string>("lines")
      .flat_map_values(split)
      .group_by([](const auto&, const auto& word) { return word; })
      .count("counts")
      .to("word-counts");
  millrace::Settings settings;
  settings.data_dir = data_dir;
  millrace::Node node{topology, settings};
  node.start();
  node.write<std::string, std::string>("lines", {.value = "hello world"});
  node.write<std::string, std::string>("lines", {.value = "hello again"});
  node.wait_until_idle();
  const auto count = node.store<std::string, std::int64_t>("counts").get("hello");
  node.stop();
  return count.value_or(0);
}

// This is what crashes if the package's linker option does not reach the program.
void start_transactional_producer() {
  expect(rd_kafka_version() == RD_KAFKA_VERSION, "librdkafka's header and library differ in version");
  std::array<char, 256> error{};
  auto* settings = rd_kafka_conf_new();
  for (const auto* name : {"transactional.id", "test.mock.num.brokers"}) {
    const auto result = rd_kafka_conf_set(settings, name, "1", error.data(), error.size());
    expect(result == RD_KAFKA_CONF_OK, error.data());
  }
  auto* producer = rd_kafka_new(RD_KAFKA_PRODUCER, settings, error.data(), error.size());
  expect(producer != nullptr, error.data());
  const auto* failure = rd_kafka_init_transactions(producer, 30'000);
  expect(failure == nullptr, rd_kafka_error_string(failure));
  rd_kafka_destroy(producer);
}

host::Tally through_protobuf(std::int64_t count) {
  host::Tally written;
  written.set_word("hello");
  written.set_count(count);
  host::Tally read;
  expect(read.ParseFromString(written.SerializeAsString()), "Protobuf cannot read what it wrote");
  return read;
}

}  // namespace

int main(int argc, char** argv) try {
  expect(argc == 2, "usage: host DATA_DIR");
  start_transactional_producer();
  const auto tally = through_protobuf(count_hellos(argv[1]));
  std::cout << tally.ShortDebugString() << '\n';
  expect(tally.count() == 2, "the count should be 2");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
