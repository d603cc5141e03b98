#include "millrace/runtime/dsl/checked_span.hpp"

#include <fmt/core.h>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

std::int64_t checked_span(const std::string& subject, std::chrono::milliseconds span, std::int64_t min_ms) {
  if (span.count() >= min_ms) return span.count();
  throw SetupError(fmt::format("{} must be at least {} ms, but is {} ms", subject, min_ms, span.count()));
}

}  // namespace millrace::detail
