#include "millrace/actors/processor/store_view.hpp"

#include "millrace/actors/tick.hpp"

namespace millrace::detail {

const Trace* in_hand(const OperatorContext& context) {
  if (context.current == nullptr) throw Error("a processor can't use its context or its stores in close()");
  return context.current;
}

Timestamp time_in_hand(const OperatorContext& context, TimeKind kind) {
  const Trace* trace = in_hand(context);
  return kind == TimeKind::wall ? context.tick().wall_time : trace->stream_time;
}

Timestamp time_of_writing(const OperatorContext& context, TimeKind kind) {
  const Timestamp now = time_in_hand(context, kind);
  const bool is_ahead = kind == TimeKind::stream && context.timestamp > now;
  return is_ahead && context.timestamp <= context.tick().future_limit ? context.timestamp : now;
}

OperatorContext& StoreView::user() const {
  OperatorContext& running = opener_.running();
  in_hand(running);
  return running;
}

}  // namespace millrace::detail
