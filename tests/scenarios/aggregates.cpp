#include "builder.hpp"

namespace scenarios {
namespace {

bool has_no_window(const Builder& /*b*/, const Node& n) { return !n.window; }

std::any count(Builder& b, const Node& n) { return b.grouped(n).count(n.id).map_values(CountAsText{}); }
std::any reduce(Builder& b, const Node& n) { return b.grouped(n).reduce(Combiner{n.fn}, n.id); }
std::any aggregate(Builder& b, const Node& n) {
  return b.grouped(n).aggregate(n.init, Aggregator{n.fn}, n.id);
}

const Area aggregates{
    {"count", count, has_no_window},
    {"reduce", reduce, has_no_window},
    {"aggregate", aggregate, has_no_window},
};

}  // namespace
}  // namespace scenarios
