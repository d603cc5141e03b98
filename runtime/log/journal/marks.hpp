#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "millrace/runtime/log/log.hpp"

namespace millrace::detail {

/// Where in the journal a commit's records are.
struct Body {
  /// The name of the writer that wrote them.
  std::string author;
  std::uint64_t chunks = 0;
  Offset from = 0;
  Offset end = 0;
};

/// Follows what the journal says about one id. Each writer that takes the id has a name, `ID/NONCE`.
class Marks {
 public:
  struct Unfinished {
    Body body;
    Timestamp time = 0;
  };

  Marks(Log& log, TopicPartition partition, const std::string& id);

  static RecordBuffer claim(const std::string& writer, Timestamp now);
  static RecordBuffer commit(const std::string& writer, const Body& body, Timestamp now);
  static void add_finish(RecordBuffer& marks, const std::string& writer, Timestamp now);

  /// Throws LogError if the log does not get there soon.
  void read_until(Offset end);

  /// The writer whose claim is the latest.
  [[nodiscard]] const std::string& holder() const { return holder_; }
  [[nodiscard]] Timestamp claim_time() const { return claim_time_; }
  /// By writer. There are several only if they tried in turn to finish the same body.
  [[nodiscard]] const std::map<std::string, Unfinished>& unfinished() const { return unfinished_; }

 private:
  void take(const LogRecord& record);

  TopicPartition partition_;
  std::string prefix_;
  std::unique_ptr<Reader> reader_;
  std::string holder_;
  Timestamp claim_time_ = 0;
  std::map<std::string, Unfinished> unfinished_;
};

}  // namespace millrace::detail
