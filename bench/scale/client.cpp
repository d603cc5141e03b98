// Feeds one job, and checks all that it writes. It takes a command a line, and answers each with a time in
// seconds on the monotonic clock. At the end of its input it checks once more, and deletes the job's topics.
//   hold SPREAD RECORDS FIRST_KEY KEYS VALUE_BYTES   writes records in a transaction that stays open
//   release                                          commits it; answers when it began to
//   await                                            checks the output; answers when it last grew
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <millrace/runtime/log/kafka/client.hpp>
#include <numeric>
#include <thread>
#include <utility>

#include "model.hpp"

namespace scale {
namespace {

using namespace std::chrono_literals;
using millrace::Offset;
using Clock = std::chrono::steady_clock;

constexpr auto patience = 120s;
constexpr int patience_ms = std::chrono::milliseconds{patience}.count();

/// A Log's writer can't keep a transaction open, so this uses librdkafka itself.
class Feeder {
 public:
  Feeder(const millrace::KafkaOptions& options, const std::string& topic, const std::string& codec)
      : context_(options),
        client_(context_, millrace::detail::ClientRole::producer,
                {{"transactional.id", topic},
                 {"transaction.timeout.ms", "600000"},
                 {"compression.type", codec},
                 {"delivery.report.only.error", "true"},
                 {"linger.ms", "20"}}),
        topic_(client_.topic(topic)) {
    client_.connect(patience);
    check(rd_kafka_init_transactions(client_.get(), patience_ms));
  }

  void begin() { check(rd_kafka_begin_transaction(client_.get())); }
  void commit() { check(rd_kafka_commit_transaction(client_.get(), patience_ms)); }

  void flush() {
    if (const auto code = rd_kafka_flush(client_.get(), patience_ms)) client_.fail("write", code);
  }

  void send(std::int32_t partition, std::string key, std::string value) {
    // All in one window.
    constexpr millrace::Timestamp time = 1'700'000'000'000;
    while (const auto code =
               rd_kafka_producev(client_.get(), RD_KAFKA_VTYPE_RKT, topic_.get(), RD_KAFKA_VTYPE_PARTITION,
                                 partition, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY,
                                 key.data(), key.size(), RD_KAFKA_VTYPE_VALUE, value.data(), value.size(),
                                 RD_KAFKA_VTYPE_TIMESTAMP, time, RD_KAFKA_VTYPE_END)) {
      if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) client_.fail("write", code);
      std::this_thread::sleep_for(2ms);
    }
  }

 private:
  static void check(rd_kafka_error_t* result) {
    if (const millrace::detail::KafkaError error{result})
      throw std::runtime_error(rd_kafka_error_string(result));
  }

  millrace::detail::KafkaContext context_;
  millrace::detail::KafkaClient client_;
  millrace::detail::KafkaTopic topic_;
};

void wait(std::chrono::milliseconds pause) {
  pollfd commands{STDIN_FILENO, POLLIN, 0};
  if (poll(&commands, 1, static_cast<int>(pause.count())) > 0)
    throw std::runtime_error("the run was given up");
}

class Checker {
 public:
  Checker(millrace::Log& log, Model& model, const std::string& topic, std::int32_t partitions)
      : log_(log), model_(model), read_(static_cast<std::size_t>(partitions)) {
    for (std::int32_t partition = 0; partition < partitions; ++partition)
      output_.push_back({topic, partition});
  }

  /// Reads only output that has stopped growing, so that checking takes no CPU from the engine.
  Clock::time_point await() {
    const auto pause = 5ms + 1ms * (std::ssize(output_) / 10);
    std::vector<Offset> ends = read_;
    for (auto grown = Clock::now();; wait(pause)) {
      if (auto now = log_.ends(output_, millrace::End::stable); now != ends) {
        ends = std::move(now);
        grown = Clock::now();
      }
      const auto quiet = Clock::now() - grown;
      const Offset unread = std::reduce(ends.begin(), ends.end()) - std::reduce(read_.begin(), read_.end());
      if (quiet > model_.quiet_time() && std::cmp_greater_equal(unread, model_.missing())) {
        read_up_to(ends);
        if (model_.missing() == 0) return grown;
      }
      if (quiet > patience) {
        read_up_to(ends);
        throw std::runtime_error(fmt::format("at least {} results never came", model_.missing()));
      }
    }
  }

  void read_rest() { read_up_to(log_.ends(output_, millrace::End::stable)); }

 private:
  void read_up_to(const std::vector<Offset>& ends) {
    std::map<std::size_t, std::unique_ptr<millrace::Reader>> readers;
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (read_[i] < ends[i]) readers[i] = log_.open_reader(output_[i], read_[i], [] {});
    }
    for (const auto deadline = Clock::now() + patience; !readers.empty(); std::this_thread::sleep_for(1ms)) {
      if (Clock::now() > deadline) throw std::runtime_error("the output can't be read");
      std::erase_if(readers, [&](const auto& reader) {
        read_[reader.first] = drain(*reader.second, output_[reader.first].partition);
        return read_[reader.first] >= ends[reader.first];
      });
    }
  }

  Offset drain(millrace::Reader& reader, std::int32_t partition) {
    for (std::span<const millrace::LogRecord> records; !(records = reader.poll(4096, 1 << 20)).empty();) {
      for (const millrace::LogRecord& record : records)
        model_.saw(partition, key_index(record.key.value_or("")), record.value.value_or(""));
    }
    return reader.position();
  }

  millrace::Log& log_;
  Model& model_;
  std::vector<millrace::TopicPartition> output_;
  std::vector<Offset> read_;
};

void answer(Clock::time_point time) {
  std::cout << fmt::format("{:.4f}\n", std::chrono::duration<double>{time.time_since_epoch()}.count())
            << std::flush;
}

void serve(Feeder& feeder, Checker& checker, Model& model, std::int32_t partitions) {
  std::mt19937_64 random{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): every engine gets the same input
  std::uint32_t number = 0;
  answer(Clock::now());
  for (std::string command; std::cin >> command;) {
    auto time = Clock::now();
    if (command == "hold") {
      Round round;
      std::cin >> round.spread >> round.records >> round.first_key >> round.keys >> round.value_bytes;
      const auto next_key = key_source(round, partitions, random);
      feeder.begin();
      for (std::uint32_t i = 0; i < round.records; ++i) {
        const Sent record{next_key(), number++, round.value_bytes};
        std::string key = key_text(record.key);
        const std::int32_t partition = millrace::partition_for(key, partitions);
        model.sent(partition, record);
        feeder.send(partition, std::move(key), value_text(record));
      }
      feeder.flush();
    } else if (command == "release") {
      feeder.commit();
    } else if (command == "await") {
      time = checker.await();
    } else {
      throw std::invalid_argument("no command is named " + command);
    }
    answer(time);
  }
  checker.read_rest();
}

}  // namespace
}  // namespace scale

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);
  const std::vector<std::string> arguments{argv, argv + argc};
  if (argc != 8) {
    std::cerr << "usage: millrace-scale-client SERVERS ID PARTITIONS CODEC JOB SIZE ROUNDS\n";
    return 2;
  }
  const millrace::KafkaOptions options{.bootstrap_servers = arguments[1]};
  const std::string& id = arguments[2];
  const std::int32_t partitions = std::stoi(arguments[3]);
  const auto log = millrace::open_kafka_log(options);
  int status = 0;
  try {
    log->create(std::vector<millrace::TopicSpec>{{id + "-in", partitions}, {id + "-out", partitions}});
    const auto model =
        scale::model_of(arguments[5], std::stoi(arguments[6]), std::stoi(arguments[7]), partitions);
    scale::Feeder feeder{options, id + "-in", arguments[4]};
    scale::Checker checker{*log, *model, id + "-out", partitions};
    scale::serve(feeder, checker, *model, partitions);
  } catch (const std::exception& error) {
    std::cerr << id << ": " << error.what() << '\n';
    status = 1;
  }
  std::vector<std::string> topics = log->topic_names();
  std::erase_if(topics, [&](const std::string& name) { return !name.starts_with(id); });
  log->remove(topics);
  return status;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
