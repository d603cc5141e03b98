#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "millrace/actors/async/reply.hpp"
#include "millrace/actors/user_function.hpp"

namespace millrace::detail {

/// The threads of one `map_blocking` step. They start with its first call. The destructor waits for the
/// functions that are running.
class BlockingPool {
 public:
  /// Answers through the reply, or throws. It is given its thread's number.
  using Job = std::function<void(std::size_t thread)>;

  explicit BlockingPool(std::size_t threads);
  BlockingPool(const BlockingPool&) = delete;
  BlockingPool& operator=(const BlockingPool&) = delete;
  ~BlockingPool();

  /// Skips the job if, by its turn, the reply is no longer awaited.
  void run(BasicReply reply, Job job);

  /// Returns how many jobs are running in all pools of the process.
  static std::size_t count_running_jobs();

 private:
  class Threads;

  std::unique_ptr<Threads> threads_;
};

/// Starts a call of `map_blocking`. Each task makes a copy of the function for each thread that it uses.
template <class K, class V, class F>
class StartBlocking {
 public:
  using Value = Owned<ResultOf<F, K, V>>;

  StartBlocking(F function, std::size_t threads)
      : function_(std::move(function)), threads_(threads), pool_(std::make_shared<BlockingPool>(threads)) {}

  void operator()(const std::optional<K>& key, const std::optional<V>& value, const Reply<Value>& reply) {
    if (!value && !sees_null_value<F, K, V>()) return reply(std::nullopt);
    if (!copies_) copies_ = std::make_shared<Copies>(function_, threads_);
    pool_->run(reply, [copies = copies_, key, own = value, reply](std::size_t thread) mutable {
      std::optional<F>& function = copies->by_thread[thread];
      if (!function) function.emplace(copies->original);
      reply(std::optional<Value>{call(*function, key, std::move(own))});
    });
  }

 private:
  struct Copies {
    Copies(const F& function, std::size_t threads) : original(function), by_thread(threads) {}

    const F original;
    std::vector<std::optional<F>> by_thread;
  };

  F function_;
  std::size_t threads_;
  std::shared_ptr<BlockingPool> pool_;
  std::shared_ptr<Copies> copies_;
};

}  // namespace millrace::detail
