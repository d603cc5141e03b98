#include "millrace/actors/processor/basic_context.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace millrace {

void Punctuation::cancel() const {
  if (const auto punctuator = punctuator_.lock()) punctuator->cancelled = true;
}

RecordInfo BasicContext::info() const {
  return core_.context_.info_of({core_.context_.timestamp, detail::in_hand(core_.context_)});
}

Timestamp BasicContext::stream_time() const { return detail::time_in_hand(core_.context_, TimeKind::stream); }

Timestamp BasicContext::wall_time() const { return detail::time_in_hand(core_.context_, TimeKind::wall); }

void BasicContext::request_commit() const {
  detail::in_hand(core_.context_);
  core_.context_.request_commit();
}

Punctuation BasicContext::schedule(std::chrono::milliseconds interval, TimeKind kind,
                                   std::function<void(Timestamp)> punctuator,
                                   std::optional<Timestamp> anchor) const {
  if (interval.count() < 1) throw SetupError("a punctuator's interval must be at least a millisecond");
  if (!punctuator) throw SetupError("a punctuator needs a function");
  const Timestamp after_one_interval = shifted(wall_time(), interval.count());
  detail::Punctuator wanted{.kind = kind,
                            .interval = interval.count(),
                            .due = anchor.value_or(kind == TimeKind::wall ? after_one_interval : 0),
                            .call = std::move(punctuator)};
  const auto added = core_.in_init_ ? core_.punctuators_.add_durable(std::move(wanted), anchor)
                                    : core_.punctuators_.add(std::move(wanted));
  core_.expect(kind, added->due);
  return Punctuation{added};
}

void BasicContext::set_timer(TimeKind kind, Timestamp due, std::string_view name) const {
  const detail::FiredTimer* firing = core_.firing_;
  if (firing != nullptr && core_.firing_kind_ == kind && firing->name == name && due <= firing->due) {
    throw Error(fmt::format("on_timer set its own timer, which was due at {}, to {}: it would fire for ever",
                            firing->due, due));
  }
  core_.timers_of_key(kind).set(core_.key_, name, due);
  core_.expect(kind, due);
}

void BasicContext::set_timer(TimeKind kind, std::chrono::milliseconds delay, std::string_view name) const {
  set_timer(kind, shifted(kind == TimeKind::wall ? wall_time() : core_.context_.timestamp, delay.count()),
            name);
}

bool BasicContext::cancel_timer(TimeKind kind, std::string_view name) const {
  return core_.timers_of_key(kind).cancel(core_.key_, name);
}

detail::Stamp BasicContext::stamp(Timestamp timestamp, const Headers& headers) const {
  detail::Stamp result = stamp();
  if (timestamp < no_time)
    throw Error(fmt::format("a record can't be forwarded with the timestamp {}", timestamp));
  if (timestamp != no_time) result.timestamp = timestamp;
  if (headers.empty() && result.trace->headers.empty()) return result;
  std::string bytes = encode_headers(headers);
  if (bytes != result.trace->headers)
    result.trace = core_.context_.trace_for({result.trace->origin, std::move(bytes)});
  return result;
}

std::size_t BasicContext::outlet_of(std::string_view child) const {
  const std::vector<std::string>& children = core_.setup_.children;
  const auto found = std::ranges::find(children, child);
  if (found != children.end()) return static_cast<std::size_t>(found - children.begin()) + 1;
  throw SetupError(fmt::format("the processor has no child '{}'; its named children are [{}]", child,
                               fmt::join(children, ", ")));
}

void BasicContext::throw_cannot_forward() {
  throw Error("a processor can't forward in init() or close(), which run again at every restart");
}

detail::StoreView& BasicContext::view_of(const detail::StoreDeclaration& store) const {
  for (std::size_t i = 0; i < core_.views_.size(); ++i) {
    if (core_.setup_.stores[i].get() == &store) return *core_.views_[i];
  }
  throw SetupError(fmt::format("the processor was not given the store '{}': pass its handle to process() too",
                               store.name));
}

}  // namespace millrace
