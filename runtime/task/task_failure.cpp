#include "millrace/runtime/task/task_failure.hpp"

#include <fmt/core.h>

namespace millrace::detail {

std::string TaskFailure::text() const {
  if (operator_name.empty()) return what;
  if (!record) return fmt::format("operator '{}' failed: {}", operator_name, what);
  return fmt::format("operator '{}' failed on topic '{}', partition {}, offset {}: {}", operator_name,
                     record->partition.topic, record->partition.partition, record->offset, what);
}

}  // namespace millrace::detail
