#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

namespace millrace::detail {

/// How a partition is fetched. A handle's limits are fixed, so each pace has consumers of its own. A quiet
/// one polls long, which spares an idle node's CPU but would hold up a backlog. The others poll briefly, and
/// each fetches eight times as much as the one before. `remote` is for RemoteReadDetector alone.
enum class Pace : std::uint8_t { quiet, slow, medium, fast, remote };

struct RecordCount {
  std::size_t records = 0;
  std::size_t bytes = 0;
};

struct FetchLimits {
  /// As they are sent, so perhaps compressed. A broker sends one batch in any case.
  std::size_t fetch_bytes = 0;
  /// Nothing more is fetched for a queue that holds this much.
  RecordCount queue;
};

FetchLimits limits_of(Pace pace);

/// `fetch.wait.max.ms`
std::chrono::milliseconds get_max_fetch_wait(Pace pace);

/// What the queues of one log's readers hold together.
class PrefetchBudget {
 public:
  explicit PrefetchBudget(std::size_t limit) : limit_(limit) {}

  /// How much of a fetch response of `response_bytes`, on a handle with this `pace`, may be decompressed.
  std::size_t get_decompression_limit(Pace pace, std::size_t response_bytes);

 private:
  friend class FetchPacer;

  std::mutex mutex_;
  std::size_t limit_;
  std::size_t used_ = 0;
  std::size_t reader_count_ = 0;
  std::size_t busy_readers_ = 0;
  std::size_t weighed_readers_ = 0;
};

/// Chooses one reader's pace. Kafka limits a fetch by its compressed size, which says little about the memory
/// that it will take. So a reader starts slowly, weighs what arrives, and speeds up as far as the budget
/// allows.
class FetchPacer {
 public:
  using Time = std::chrono::steady_clock::time_point;

  FetchPacer(PrefetchBudget& budget, Time now);
  FetchPacer(const FetchPacer&) = delete;
  FetchPacer& operator=(const FetchPacer&) = delete;
  ~FetchPacer();

  [[nodiscard]] Pace pace() const { return pace_; }
  /// When it turns quiet, if no backlog comes.
  [[nodiscard]] Time calm_at() const { return calm_at_; }

  /// A fetch has brought the queue to `queued`. `is_behind` if the broker has much more.
  void on_arrival(RecordCount queued, bool is_behind, Time now);
  void on_read(RecordCount read, Time now);
  /// The reader has found its queue empty.
  void on_empty(Time now);
  /// The reader has all that the broker can give.
  void on_caught_up() { streak_ = {}; }

 private:
  /// Under the budget's lock.
  void set(Pace pace, std::size_t weight);

  PrefetchBudget& budget_;
  Pace pace_ = Pace::quiet;
  std::size_t weight_ = 0;  // its part of the budget
  RecordCount streak_;      // what was read since it last caught up
  Time calm_at_;
  Time held_back_until_;
};

/// Detects a reader that gets empty responses although its partition has more records. Brokers before Kafka
/// 3.8 abandon a read from tiered storage after `fetch.wait.max.ms`, which only `Pace::remote` makes long
/// enough for one.
class RemoteReadDetector {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr std::chrono::seconds stall_timeout{3};
  /// After this long a reader tries its usual pace again, since it may have reached local segments.
  static constexpr std::chrono::seconds remote_duration{30};

  [[nodiscard]] bool is_remote() const { return remote_until_.has_value(); }

  /// The reader's queue is empty although the broker has more.
  void on_stall(Time now);
  void on_records(Time now);
  void on_caught_up() { *this = {}; }

 private:
  std::optional<Time> stalled_since_;
  std::optional<Time> remote_until_;
};

}  // namespace millrace::detail
