#include "millrace/runtime/dsl/output_handle.hpp"

#include "millrace/runtime/dsl/graph.hpp"

namespace millrace::detail {

OutputHandle::OutputHandle() = default;
OutputHandle::OutputHandle(const OutputHandle& other) = default;
OutputHandle::OutputHandle(OutputHandle&& other) noexcept = default;
OutputHandle& OutputHandle::operator=(const OutputHandle& other) = default;
OutputHandle& OutputHandle::operator=(OutputHandle&& other) noexcept = default;
OutputHandle::~OutputHandle() = default;

void OutputHandle::mark_move_only() const { graph->node(link.node).move_only_outlets.insert(link.outlet); }

void OutputHandle::rename_operator(const std::string& name) const { graph->rename(link.node, name); }

OutputHandle override_serdes(const OutputHandle& handle, const AnySerde& key_serde,
                             const AnySerde& value_serde) {
  OutputHandle result = handle;
  if (key_serde) result.key_serde = key_serde;
  if (value_serde) result.value_serde = value_serde;
  return result;
}

}  // namespace millrace::detail
