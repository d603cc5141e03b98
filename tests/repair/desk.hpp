#pragma once

#include "tests/cluster/checks.hpp"

namespace rig {

using Words = std::vector<std::string>;

struct Result {
  int code = 0;
  std::string out;
  std::string err;

  /// The part of the JSON in `out` at this pointer, without spaces.
  [[nodiscard]] std::string at(const std::string& pointer) const;
};

/// An application, and an operator's way to it.
class Desk : public Rig {
 public:
  /// Runs `millrace COMMAND ID WORDS...` on the rig's log.
  Result order(const std::string& command, const Words& words = {});
  std::unique_ptr<Process> begin(const std::string& command, const Words& words = {});
  std::unique_ptr<Process> begin_millrace(Words words);
  static Result finish(Process& process);

  /// Runs a node until it is idle, and returns the sum of the store.
  std::int64_t run(const millrace::Topology& topology, const std::string& store = "tallies");

  /// Writes to a partition of the topic with this whole name.
  void append(const std::string& topic, std::int32_t partition,
              const std::vector<millrace::RecordView>& records);
  [[nodiscard]] bool exists(const std::string& name) const;

  /// If set, nodes have the dead-letter topic ID-letters.
  bool sends_letters = false;

 private:
  int processes_ = 0;
  std::unique_ptr<millrace::Writer> appender_;
};

}  // namespace rig
