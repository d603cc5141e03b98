#pragma once

#include "millrace/runtime/log/kafka/consumers.hpp"
#include "millrace/runtime/log/kafka/reader_watch.hpp"

namespace millrace::detail {

/// The first two arguments must outlive the reader.
std::unique_ptr<Reader> open_kafka_reader(Consumers& consumers, ReaderWatch& watch,
                                          const TopicPartition& partition, Offset from,
                                          std::function<void()> wake,
                                          LeaderEpoch leader_epoch = no_leader_epoch);

}  // namespace millrace::detail
