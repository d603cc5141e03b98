#pragma once

#include <chrono>
#include <cstddef>

namespace millrace {

struct AsyncOptions {
  /// The records of one partition that may be in a call, or resting before a retry, at once.
  std::size_t max_in_flight = 1024;
  /// For each attempt. An answer that comes later is ignored.
  std::chrono::milliseconds timeout = std::chrono::seconds{30};
  /// The attempts after the first. If the last fails too, so does the record.
  int retries = 3;
  /// The rest before the first retry. Each further one doubles it, up to `max_back_off`.
  std::chrono::milliseconds back_off{100};
  std::chrono::milliseconds max_back_off = std::chrono::seconds{10};
  /// For `map_blocking`: the size of the pool that the step's partitions share. It also caps `max_in_flight`.
  std::size_t threads = 16;
};

}  // namespace millrace
