#include "millrace/actors/outlet.hpp"

#include "millrace/actors/record_guard.hpp"
#include "millrace/actors/runner.hpp"

namespace millrace::detail {
namespace {

// Large enough to hide the cost of a message, and small enough to stay in a core's cache.
constexpr std::size_t batch_bytes = 160 << 10;

const Trace* with_step(Tick::Arena& arena, const Trace& trace, const Path* parent, std::uint64_t step) {
  Trace& forked = arena.traces.emplace_back(trace);
  forked.path = &arena.paths.emplace_back(Path{parent, step});
  return &forked;
}

}  // namespace

OutletBase::OutletBase(OperatorContext& context, std::size_t number)
    : records_forks_(context.wiring_.records_forks), context_(context), number_(number) {
  // A child in the same actor must see each record before the next is made.
  const auto edges = context.wiring_.edges_of(number);
  full_at_ =
      std::ranges::all_of(edges, [](const Edge& edge) { return edge.channel != nullptr; }) ? batch_bytes : 0;
  if (context.wiring_.sends_whole_ticks) full_at_ = std::numeric_limits<std::size_t>::max();
  look_at_ = context.guard_ == nullptr || context.wiring_.sends_whole_ticks ? full_at_ : 0;
  context.outlets_.push_back(this);
}

OutletBase::~OutletBase() = default;

void OutletBase::on_emitted() {
  const std::size_t before = std::exchange(seen_bytes_, bytes_);
  if (context_.can_undo()) context_.guard_->journal().hold(bytes_ - before);
  if (full_at_ == 0 || !context_.can_undo()) return send_if_full();
  Journal& journal = context_.guard_->journal();
  journal.note([this, before] {
    withdraw_last();
    seen_bytes_ = bytes_ = before;
  });
  if (bytes_ >= full_at_) journal.put_off([this] { send_if_full(); });
}

void OutletBase::send_if_full() {
  if (bytes_ >= full_at_) send(false);
}

const Trace* OutletBase::record_fork(const Trace* trace) {
  return with_step(context_.runner_.arena(), *trace, trace->path, ++context_.emissions_ << 16);
}

void OutletBase::send(bool ends_tick) {
  Runner& runner = context_.runner_;
  const auto edges = context_.wiring_.edges_of(number_);
  const std::size_t bytes = std::exchange(bytes_, 0);
  seen_bytes_ = 0;
  std::unique_ptr<Batch> original = take();
  runner.count_output(context_.wiring_, original->size());

  for (std::size_t child = 0; child < edges.size(); ++child) {
    std::unique_ptr<Batch> batch =
        child + 1 < edges.size() ? original->copy() : std::exchange(original, nullptr);
    for (std::size_t i = 0; records_forks_ && child > 0 && i < batch->size(); ++i) {
      const Trace*& trace = batch->stamp(i).trace;
      trace = with_step(runner.arena(), *trace, trace->path->parent, trace->path->step + child);
    }
    batch->bytes = bytes;
    batch->ends_tick = ends_tick;
    runner.send(edges[child], std::move(batch));
  }
}

OutletList::OutletList() = default;
OutletList::~OutletList() = default;

void OutletList::adopt(std::size_t number, OutletBase* outlet) {
  std::unique_ptr<OutletBase> owned{outlet};
  outlets_.resize(std::max(outlets_.size(), number + 1));
  outlets_[number] = std::move(owned);
}

}  // namespace millrace::detail
