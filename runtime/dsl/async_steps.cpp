#include "millrace/runtime/dsl/async_steps.hpp"

#include "millrace/runtime/dsl/graph_builder.hpp"

namespace millrace::detail {

OutputHandle add_async_operator(const OutputHandle& input, const char* kind, const AsyncOptions& options,
                                const OperatorSupplier<AsyncOptions>& supplier) {
  check_options(options);
  return add_operator(input, {.kind = kind, .make = supplier.bind(options), .answers_later = true},
                      RecordChange::value);
}

}  // namespace millrace::detail
