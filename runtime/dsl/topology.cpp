#include "millrace/runtime/dsl/topology.hpp"

#include <utility>

#include "millrace/runtime/dsl/plan.hpp"

namespace millrace {

Topology::Topology(std::string name) : graph_(std::make_shared<detail::Graph>(std::move(name))) {}

std::string Topology::describe() const { return detail::describe(detail::make_plan(*graph_, false)); }

}  // namespace millrace
