#include "builder.hpp"

namespace scenarios {
namespace {

std::any global_table(Builder& b, const Node& n) {
  return b.topology.global_table<std::string, std::string>(n.topic);
}

std::any global_join(Builder& b, const Node& n) {
  const auto& table = b.input<millrace::GlobalTable<std::string, std::string>>(n, 1);
  if (n.type == "inner") return b.stream(n).join(table, Selector{n.key}, Combiner{n.fn});
  return b.stream(n).left_join(table, Selector{n.key}, Combiner{n.fn});
}

const Area globals{{"globalTable", global_table}, {"globalJoin", global_join}};

}  // namespace
}  // namespace scenarios
