#pragma once

#include <functional>
#include <vector>

#include "millrace/actors/actor.hpp"
#include "millrace/runtime/task/ends.hpp"
#include "millrace/runtime/task/environment.hpp"

namespace millrace::detail {

/// Finds partitions' ends for source actors, which must not block. Requests that wait together share
/// their calls to the log, and it keeps trying while the log is away.
class EndFinder final : public Actor {
 public:
  using Found = std::function<void(std::vector<Offset>)>;

  explicit EndFinder(Environment environment) : environment_(std::move(environment)) {}

  void find(std::vector<PartitionRange> ranges, Found found);
  void on_exception(const std::string& what) override;

 private:
  struct Request {
    std::vector<PartitionRange> ranges;
    Found found;
  };

  void answer_all();

  Environment environment_;
  std::vector<Request> requests_;
  bool failing_ = false;
};

}  // namespace millrace::detail
