#include "millrace/runtime/log/kafka/reader_watch.hpp"

#include <fmt/core.h>

#include "millrace/runtime/log/rules.hpp"
#include "millrace/runtime/log/truncation_error.hpp"

namespace millrace::detail {
namespace {

using namespace std::chrono_literals;

void fail_with(Signal& signal, absl::FunctionRef<void()> thrower) {
  try {
    thrower();
  } catch (...) {
    signal.raise(std::current_exception());
  }
}

}  // namespace

void ReaderWatch::watch(const TopicPartition& partition, const std::shared_ptr<Signal>& signal) {
  timer_.after(0ms, [this, watched = Watched{partition, signal}] {
    if (watched_.empty()) check_later();
    watched_.push_back(watched);
  });
}

void ReaderWatch::explain(const TopicPartition& partition, Offset position, const std::string& trouble,
                          const std::shared_ptr<Signal>& signal) {
  timer_.after(0ms, [this, partition, position, trouble, signal] {
    fail_with(*signal, [&] {
      const Offset end = admin_.ends({&partition, 1}, End::written).front();
      const Offset start = admin_.starts({&partition, 1}).front();
      if (position < start) throw_gap(partition, position, start, end);
      // librdkafka has no error code for a failed validation of the leader epoch, only this text.
      if (position > end || trouble.contains(rd_kafka_err2str(RD_KAFKA_RESP_ERR__LOG_TRUNCATION))) {
        const std::string effect =
            position > end ? fmt::format("ends at offset {} and has lost offset {}", end, position)
                           : "may have other records at offsets that were read";
        throw TruncationError{partition,
                              fmt::format("{} was truncated before offset {}, by an unclean leader election "
                                          "or by being deleted and made again: it {} ({})",
                                          name_of(partition), position, effect, trouble)};
      }
      throw LogError{trouble};
    });
  });
}

void ReaderWatch::remind(SteadyClock::duration delay, const std::shared_ptr<Signal>& signal) {
  timer_.after(std::chrono::ceil<std::chrono::milliseconds>(delay), [signal] { signal->raise(); });
}

void ReaderWatch::check_later() {
  timer_.after(2s, [this] {
    try {
      check();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the client has logged it, and the next check
                              // tries again
    }
    if (!watched_.empty()) check_later();
  });
}

void ReaderWatch::check() {
  std::erase_if(watched_, [](const Watched& watched) { return watched.signal.expired(); });
  std::vector<TopicPartition> partitions;
  for (const Watched& watched : watched_) partitions.push_back(watched.partition);
  auto topics = admin_.find_topics(partitions);
  for (Watched& watched : watched_) {
    const bool exists = watched.partition.partition < topics[watched.partition.topic].partitions;
    watched.misses = exists ? 0 : watched.misses + 1;
    // One miss may be of a topic that no broker has heard of yet.
    const auto signal = watched.signal.lock();
    if (signal && watched.misses == 2) fail_with(*signal, [&] { throw_missing(watched.partition); });
  }
}

}  // namespace millrace::detail
