#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include "millrace/actors/operator.hpp"
#include "millrace/actors/operators/key_bytes.hpp"
#include "millrace/state/query.hpp"

namespace millrace {

/// Stream time is the highest timestamp that the task has read.
enum class TimeKind : std::uint8_t { stream, wall };

namespace detail {

/// The trace of the record or timer in hand, and the time there. They throw Error if the task is closing.
const Trace* in_hand(const OperatorContext& context);
Timestamp time_in_hand(const OperatorContext& context, TimeKind kind);

/// What a time to live counts from. A record from an upstream task that runs ahead of stream time counts from
/// its own timestamp, or its row would expire early.
Timestamp time_of_writing(const OperatorContext& context, TimeKind kind);

/// One task's typed view of a store that was declared on the topology. Its processors share it.
class StoreView {
 public:
  StoreView(const StoreView&) = delete;
  StoreView& operator=(const StoreView&) = delete;
  virtual ~StoreView() = default;

 protected:
  explicit StoreView(OperatorContext& opener) : opener_(opener) {}

  /// The processor that is using the store. Throws Error if it is closing.
  [[nodiscard]] OperatorContext& user() const;

 private:
  friend class ProcessorCore;

  virtual void end_tick() {}

  OperatorContext& opener_;
};

class Graph;

struct StoreDeclaration {
  std::string name;
  std::weak_ptr<const Graph> graph;
  std::function<std::shared_ptr<StoreView>(OperatorContext&, Store&)> open;
};

/// Calls a scan's visitor, which returns nothing or whether to go on, up to the scan's limit.
template <class Visitor>
class LimitedVisitor {
 public:
  LimitedVisitor(Visitor& visit, const ScanOptions& options) : visit_(visit), left_(options.limit) {}

  template <class... Row>
  bool operator()(Row&&... row) {
    if (left_ == 0) return false;
    --left_;
    if constexpr (std::is_void_v<std::invoke_result_t<Visitor&, Row&...>>) {
      visit_(row...);
      return true;
    } else {
      return visit_(row...);
    }
  }

 private:
  Visitor& visit_;
  std::size_t left_;
};

}  // namespace detail

/// Names a store that a Topology declared. Cheap to copy. Give it to `process`, and to the processor, which
/// gets its task's partition of the store from `context.store(handle)`.
template <class View>
class StoreHandle {
 public:
  explicit StoreHandle(std::shared_ptr<const detail::StoreDeclaration> declaration)
      : declaration_(std::move(declaration)) {}

  [[nodiscard]] const std::string& name() const { return declaration_->name; }
  [[nodiscard]] const std::shared_ptr<const detail::StoreDeclaration>& declaration() const {
    return declaration_;
  }

 private:
  std::shared_ptr<const detail::StoreDeclaration> declaration_;
};

}  // namespace millrace
