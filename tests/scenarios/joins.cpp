#include "builder.hpp"

namespace scenarios {
namespace {

using std::chrono::milliseconds;

std::any join_streams(Builder& b, const Node& n) {
  const millrace::JoinWindows windows{.before = milliseconds{n.before},
                                      .after = milliseconds{n.after},
                                      .grace = milliseconds{n.grace.value()}};
  if (n.type == "inner") return TextStream{b.stream(n).join(b.stream(n, 1), Combiner{n.fn}, windows, n.id)};
  if (n.type == "left")
    return TextStream{b.stream(n).left_join(b.stream(n, 1), Combiner{n.fn}, windows, n.id)};
  return TextStream{b.stream(n).outer_join(b.stream(n, 1), Combiner{n.fn}, windows, n.id)};
}

std::any join_stream_with_table(Builder& b, const Node& n) {
  const milliseconds grace{n.grace.value_or(0)};
  if (n.type == "inner") return b.stream(n).join(b.table(n, 1), Combiner{n.fn}, n.id, {.grace = grace});
  return b.stream(n).left_join(b.table(n, 1), Combiner{n.fn}, n.id, {.grace = grace});
}

std::any join_tables(Builder& b, const Node& n) {
  if (n.type == "inner") return b.table(n).join(b.table(n, 1), Combiner{n.fn}, n.id);
  if (n.type == "left") return b.table(n).left_join(b.table(n, 1), Combiner{n.fn}, n.id);
  return b.table(n).outer_join(b.table(n, 1), Combiner{n.fn}, n.id);
}

std::any join_by_foreign_key(Builder& b, const Node& n) {
  if (n.type == "inner")
    return b.table(n).foreign_key_join(b.table(n, 1), Selector{n.key}, Combiner{n.fn}, n.id);
  return b.table(n).foreign_key_left_join(b.table(n, 1), Selector{n.key}, Combiner{n.fn}, n.id);
}

auto regrouped(const Builder& b, const Node& n) { return b.table(n).group_by(Selector{n.key}); }

const Area joins{
    {"streamJoin", join_streams},
    {"streamTableJoin", join_stream_with_table},
    {"tableJoin", join_tables},
    {"foreignJoin", join_by_foreign_key},
    {"table",
     [](Builder& b, const Node& n) -> std::any {
       return b.topology.table<std::string, std::string>(n.topic).versioned(milliseconds{*n.history}, n.id);
     }},
    {"toTable",
     [](Builder& b, const Node& n) -> std::any {
       return b.stream(n).to_table(n.id).versioned(milliseconds{*n.history}, n.id);
     }},
    {"tableCount",
     [](Builder& b, const Node& n) -> std::any {
       return regrouped(b, n).count(n.id).map_values(CountAsText{});
     }},
    {"tableReduce",
     [](Builder& b, const Node& n) -> std::any {
       return regrouped(b, n).reduce(Combiner{n.fn}, Combiner{n.subtractor}, n.id);
     }},
    {"tableAggregate",
     [](Builder& b, const Node& n) -> std::any {
       return regrouped(b, n).aggregate(n.init, Aggregator{n.fn}, Aggregator{n.subtractor}, n.id);
     }},
};

}  // namespace
}  // namespace scenarios
