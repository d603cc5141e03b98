#include "millrace/runtime/dsl/colocation.hpp"

#include <algorithm>

#include "millrace/runtime/dsl/key_origins.hpp"

namespace millrace::detail {
namespace {

KeyOrigins find_input_origins(const OutputHandle& input) {
  if (input.rekeyed) return {.sources = {}, .has_repartition = true};
  return find_key_origins(input.graph->nodes(), {input.link.node});
}

}  // namespace

bool has_repartitioned_input(std::initializer_list<const OutputHandle*> inputs) {
  return std::ranges::any_of(
      inputs, [](const OutputHandle* input) { return find_input_origins(*input).has_repartition; });
}

OutputHandle colocate_keys(const OutputHandle& input, const RecordType* type,
                           const std::string& operator_name, const std::string& side,
                           const RepartitionConfig& config) {
  if (type == nullptr || type->colocation == nullptr || find_input_origins(input).sources.empty())
    return input;
  if (!config.value_serde && !input.value_serde && !type->value->make_default()) return input;

  const std::string name = Graph::stable_name({}, operator_name, "unaligned-" + side);
  const AnySerde key_serde = type->key->resolve(name, config.key_serde, input.key_serde);
  const OutputHandle aligned = add_operator(input,
                                            {.kind = std::string{colocate_kind},
                                             .name = name + "-colocate",
                                             .make = type->colocation->colocate.bind(key_serde),
                                             .repartition = name},
                                            RecordChange::none);
  const OutputHandle moved = add_repartition(
      get_outlet(aligned, unaligned_outlet, key_serde, input.value_serde), *type, name, config);
  return add_operator(aligned,
                      {.kind = "merge",
                       .name = name + "-merge",
                       .inputs = {moved.link},
                       .make = type->colocation->merge.bind()},
                      RecordChange::none);
}

}  // namespace millrace::detail
