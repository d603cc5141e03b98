#pragma once

#include <memory>

#include "millrace/actors/async/options.hpp"
#include "millrace/actors/async/reply.hpp"
#include "millrace/actors/operator.hpp"

namespace millrace::detail {

/// Throws SetupError for options that can't work.
void check_options(const AsyncOptions& options);

/// The part of `map_async` that does not depend on its types. A record's call starts when its batch arrives,
/// even if that is of a later tick; `process` gets no further than the calls that have finished.
class AsyncCore : public Operator {
 public:
  ~AsyncCore() override;

  void look_ahead(Batch& batch) final;
  void on_wake() final;
  std::size_t process(std::size_t port, Batch& batch, std::size_t begin, std::size_t end) final;

 protected:
  AsyncCore(OperatorContext& context, const AsyncOptions& options);

  /// The value of the nth record that `process` has not finished, or null. Throws Error if its call failed.
  [[nodiscard]] void* result(std::size_t nth) const;

 private:
  class Calls;

  virtual void start_call(Batch& batch, std::size_t index, const BasicReply& reply) = 0;
  /// As `process`, for records whose calls have all finished.
  virtual std::size_t emit_results(Batch& batch, std::size_t begin, std::size_t end) = 0;

  std::unique_ptr<Calls> calls_;
};

}  // namespace millrace::detail
