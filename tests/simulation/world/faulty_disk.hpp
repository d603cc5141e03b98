#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "millrace/state/backend.hpp"
#include "tests/simulation/world/chaos.hpp"

namespace simulation {

class Node;

/// Every write to a disk, in order, so that any of its earlier states can be had again.
struct DiskImage {
  struct Write {
    millrace::detail::ShardInfo shard;
    /// Without any, the shard is wiped.
    std::optional<millrace::RecordBuffer> changes{};
  };

  std::vector<Write> writes;
  /// So many of them survive any crash.
  std::size_t synced = 0;
};

/// One node's stores: the in-memory backend, behind calls that can fail.
class FaultyDisk final : public millrace::detail::Backend {
 public:
  FaultyDisk(Node& node, DiskImage image);

  void flush() override;

  [[nodiscard]] const DiskImage& image() const { return image_; }

 private:
  class FaultyShard;

  std::shared_ptr<millrace::detail::Shard> make_shard(millrace::detail::ShardInfo info) override;
  millrace::detail::Shard& rows_of(const millrace::detail::ShardInfo& shard);
  void perform(const DiskImage::Write& write);
  void attempt(DiskImage::Write write);
  void check_writable();
  void check(const Fault& error);

  Node& node_;
  DiskImage image_;
  std::shared_ptr<millrace::detail::Backend> rows_ = millrace::detail::open_memory_backend();
};

}  // namespace simulation
