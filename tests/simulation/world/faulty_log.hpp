#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/simulation/world/ledger.hpp"

namespace simulation {

class Node;

/// One node's way to the ledger. A fault can strike on a call's way there, and on its way back.
class FaultyLog final : public millrace::Log {
 public:
  FaultyLog(Node& node, Ledger& ledger) : node_(node), ledger_(ledger) {}

  /// Wakes the readers that were kept from records, and no longer are.
  void step();

  using Partitions = std::span<const millrace::TopicPartition>;
  using Offsets = std::span<const millrace::PartitionOffset>;

  [[nodiscard]] std::string description() const override { return "the simulated log"; }
  std::vector<std::string> topic_names() override;
  std::vector<std::optional<millrace::TopicInfo>> describe(std::span<const std::string> names) override;
  void create(std::span<const millrace::TopicSpec> topics) override;
  void remove(std::span<const std::string> names) override;
  std::vector<millrace::Offset> starts(Partitions partitions) override;
  std::vector<millrace::Offset> ends(Partitions partitions, millrace::End end) override;
  std::vector<millrace::Offset> offsets_at(Partitions partitions, millrace::Timestamp time) override;
  millrace::ConsumerGroup find_group(const std::string& group) override;
  std::unique_ptr<millrace::Reader> open_reader(const millrace::TopicPartition& partition,
                                                millrace::Offset from, std::function<void()> wake) override;
  std::unique_ptr<millrace::Reader> resume_reader(const millrace::TopicPartition& partition,
                                                  millrace::LogPosition from,
                                                  std::function<void()> wake) override;
  std::vector<millrace::LogPosition> get_end_positions(Partitions partitions) override;
  [[nodiscard]] bool has_commit_markers() const override { return ledger_.has_commit_markers; }
  std::unique_ptr<millrace::Writer> open_writer(const std::string& id) override;
  void fence(const std::string& id) override;
  void trim(Offsets before) override;
  void publish_offsets(const std::string& group, Offsets offsets) override;

 private:
  class FaultyReader;
  class FaultyWriter;

  /// One way of a call that blocks.
  void travel(const Fault& error, std::uint64_t weight);
  template <class Work>
  auto call(Work work, std::uint64_t weight = 1);
  void check_allowed(const std::string& name) const;

  Node& node_;
  Ledger& ledger_;
  std::vector<FaultyReader*> readers_;
};

}  // namespace simulation
