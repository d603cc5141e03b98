// Steps that have no store.
#include "job.hpp"

namespace width {
namespace {

constexpr auto is_even = [](Number value) { return value % 2 == 0; };
constexpr auto doubled = [](Number value) { return 2 * value; };

void add_step(Cases& cases, const std::string& name, void (*build)(const Stream&),
              void (*model)(const Event&, Outcome&)) {
  add_job(cases, "stream: " + name,
          {Output::stream, [build](millrace::Topology& topology) { build(stream_of(topology)); },
           [model](const Events& events, Outcome& out) {
             for (const Event& event : events) model(event, out);
           }});
}

void unchanged(const Event& event, Outcome& out) { out.emit(event.key, event.value); }
void with_doubled_value(const Event& event, Outcome& out) { out.emit(event.key, doubled(event.value)); }

void twice(const Event& event, Outcome& out) {
  unchanged(event, out);
  with_doubled_value(event, out);
}

void split_and_merge(const Stream& in) {
  const auto [even, odd] = in.split(is_even);
  even.merge(odd).to("out");
}

}  // namespace

void add_stream_cases(Cases& cases) {
  add_step(cases, "source to sink", [](const Stream& in) { in.to("out"); }, unchanged);
  add_step(
      cases, "filter", [](const Stream& in) { in.filter(is_even).to("out"); },
      [](const Event& event, Outcome& out) {
        if (is_even(event.value)) unchanged(event, out);
      });
  add_step(
      cases, "map_values", [](const Stream& in) { in.map_values(doubled).to("out"); }, with_doubled_value);
  add_step(
      cases, "map",
      [](const Stream& in) {
        in.map([](const Key& key, Number value) { return std::pair{key, doubled(value)}; }).to("out");
      },
      with_doubled_value);
  add_step(
      cases, "flat_map_values, 1 to 2",
      [](const Stream& in) {
        in.flat_map_values([](Number value) { return std::array{value, doubled(value)}; }).to("out");
      },
      twice);
  add_step(cases, "peek", [](const Stream& in) { in.peek([](Number) {}).to("out"); }, unchanged);
  add_step(cases, "split and merge", split_and_merge, unchanged);
  add_step(
      cases, "fork and merge, 1 to 2", [](const Stream& in) { in.merge(in.map_values(doubled)).to("out"); },
      twice);
  add_step(cases, "repartition", [](const Stream& in) { in.repartition().to("out"); }, unchanged);
  add_step(
      cases, "a topic for each record",
      [](const Stream& in) { in.to([](const Key&, Number) { return std::string{"out"}; }); }, unchanged);
  add_step(
      cases, "map_blocking", [](const Stream& in) { in.map_blocking(doubled).to("out"); },
      with_doubled_value);
}

}  // namespace width
