#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace millrace {
namespace detail {

class Attempt;

/// The part of a Reply that does not depend on its type.
class BasicReply {
 public:
  explicit BasicReply(std::shared_ptr<Attempt> attempt) : attempt_(std::move(attempt)) {}

  /// The call is tried again, if it has retries left.
  void fail(std::string why) const;
  /// As `fail`, with the exception that is being handled.
  void fail_with_exception() const;
  /// The record fails, with no retry.
  void reject(std::string why) const;

  /// False once the call has been answered or has timed out, or its task has stopped.
  [[nodiscard]] bool is_awaited() const;

 protected:
  void succeed(std::shared_ptr<void> value) const;

 private:
  std::shared_ptr<Attempt> attempt_;
};

}  // namespace detail

/// Completes one call of `map_async`. Cheap to copy, and safe to use from any thread, even after the node has
/// gone. Only the first answer counts. If every copy is destroyed without one, the call has failed.
template <class V>
class Reply : public detail::BasicReply {
 public:
  explicit Reply(detail::BasicReply reply) : BasicReply(std::move(reply)) {}

  /// An empty value makes a record with a null value.
  void operator()(std::optional<V> value) const {
    succeed(value ? std::make_shared<V>(std::move(*value)) : nullptr);
  }
};

}  // namespace millrace
