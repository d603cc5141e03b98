#include "millrace/actors/operators/grace_buffer.hpp"

#include "millrace/actors/provenance.hpp"

namespace millrace::detail {

GraceBuffer::GraceBuffer(OperatorContext& context, SpaceTag first_tag, std::int64_t grace_ms,
                         std::int64_t idle_timeout_ms)
    : context_(context),
      grace_ms_(grace_ms),
      held_(context.store(), first_tag),
      arrivals_(context.store(), first_tag + 1, 0),
      clock_(context, context.store(), first_tag + 2, idle_timeout_ms) {}

void GraceBuffer::hold(std::string_view key, std::string_view value, const Stamp& stamp) {
  append_big_endian(id_.assign(key), arrivals_.value++);
  payload_.clear();
  append_provenance(payload_, context_.trace_to_store(*stamp.trace));
  held_.set(stamp.timestamp, id_, payload_.append(value));
}

std::optional<GraceBuffer::Released> GraceBuffer::release() {
  const std::optional<Timer> timer = held_.pop(shifted(clock_.now(), -grace_ms_));
  if (!timer) return std::nullopt;
  ByteReader payload{timer->payload};
  return Released{.key = timer->id.substr(0, timer->id.size() - sizeof(arrivals_.value)),
                  .provenance = read_provenance(payload),
                  .value = std::string{payload.rest()},
                  .timestamp = timer->due};
}

}  // namespace millrace::detail
