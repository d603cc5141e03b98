#pragma once

#include <string>
#include <vector>

namespace millrace::detail {

struct TakeOverOptions {
  /// The Kafka Streams application's id.
  std::string from{};
  /// Each is OURS=THEIRS: a store or repartition of ours, and its name there.
  std::vector<std::string> carry{};
  /// What may be left behind: a store of ours, an input, or a repartition of theirs.
  std::vector<std::string> leave{};
  bool dry_run = false;
  bool json = false;

  bool operator==(const TakeOverOptions&) const = default;
};

}  // namespace millrace::detail
