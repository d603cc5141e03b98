#include "builder.hpp"

namespace scenarios {
namespace {

bool has_no_history(const Builder& /*b*/, const Node& n) { return !n.history; }

const Area tables{
    {"table",
     [](Builder& b, const Node& n) -> std::any {
       return b.topology.table<std::string, std::string>(n.topic);
     },
     has_no_history},
    {"toTable", [](Builder& b, const Node& n) -> std::any { return b.stream(n).to_table(n.id); },
     has_no_history},
    {"tableFilter", [](Builder& b, const Node& n) -> std::any { return b.table(n).filter(Predicate{n.fn}); }},
    {"tableFilterNot",
     [](Builder& b, const Node& n) -> std::any { return b.table(n).filter_not(Predicate{n.fn}); }},
    {"tableMapValues",
     [](Builder& b, const Node& n) -> std::any { return b.table(n).map_values(Mapper{n.fn}); }},
    {"toStream", [](Builder& b, const Node& n) -> std::any { return b.table(n).to_stream(); }},
};

}  // namespace
}  // namespace scenarios
