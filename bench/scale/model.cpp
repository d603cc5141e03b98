#include "model.hpp"

#include <fmt/format.h>

#include <charconv>
#include <deque>
#include <stdexcept>
#include <vector>

#include "scramble.hpp"

namespace scale {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void refuse(std::uint32_t key, std::string_view value, std::string_view why) {
  throw std::runtime_error(fmt::format("the result '{:.40}' for {} {}", value, key_text(key), why));
}

/// Each input has a fixed number of results, which keep their order in its partition.
class StreamModel final : public Model {
 public:
  using Result = std::function<std::string(std::string value, int index)>;

  StreamModel(std::int32_t partitions, int results_each, Result result)
      : partitions_(static_cast<std::size_t>(partitions)),
        results_each_(results_each),
        result_(std::move(result)) {}

  void sent(std::int32_t partition, const Sent& record) override {
    partitions_.at(static_cast<std::size_t>(partition)).open.push_back(record);
    missing_ += static_cast<std::size_t>(results_each_);
  }

  void saw(std::int32_t partition, std::uint32_t key, std::string_view value) override {
    auto& [open, index] = partitions_.at(static_cast<std::size_t>(partition));
    if (open.empty()) refuse(key, value, "is one too many");
    if (key != open.front().key || value != result_(value_text(open.front()), index))
      refuse(key, value, fmt::format("is not result {} of record {}", index, open.front().number));
    --missing_;
    index = (index + 1) % results_each_;
    if (index == 0) open.pop_front();
  }

  [[nodiscard]] std::size_t missing() const override { return missing_; }
  [[nodiscard]] std::chrono::milliseconds quiet_time() const override { return 150ms; }

 private:
  struct Partition {
    std::deque<Sent> open;
    int index = 0;
  };

  std::vector<Partition> partitions_;
  int results_each_;
  Result result_;
  std::size_t missing_ = 0;
};

/// A key's count only rises. It ends at the number of its records, followed by the last one's value.
class TableModel final : public Model {
 public:
  explicit TableModel(bool keeps_value) : keeps_value_(keeps_value) {}

  void sent(std::int32_t /*partition*/, const Sent& record) override {
    if (record.key >= rows_.size()) rows_.resize(record.key + 1);
    Row& row = rows_[record.key];
    if (row.count++ == row.seen) ++missing_;
    row.last = record;
  }

  void saw(std::int32_t /*partition*/, std::uint32_t key, std::string_view value) override {
    if (key >= rows_.size()) refuse(key, value, "has no input");
    Row& row = rows_[key];
    std::uint32_t count = 0;
    std::from_chars(value.begin(), value.end(), count);
    if (count <= row.seen || count > row.count)
      refuse(key, value, fmt::format("must count from {} to {}", row.seen + 1, row.count));
    row.seen = count;
    if (count < row.count) return;
    if (value != fmt::format("{} {}", count, keeps_value_ ? value_text(row.last) : ""))
      refuse(key, value, fmt::format("is not that of record {}", row.last.number));
    --missing_;
  }

  [[nodiscard]] std::size_t missing() const override { return missing_; }
  [[nodiscard]] std::chrono::milliseconds quiet_time() const override { return 1200ms; }

 private:
  struct Row {
    Sent last;
    std::uint32_t count = 0;
    std::uint32_t seen = 0;
  };

  bool keeps_value_;
  std::vector<Row> rows_;
  std::size_t missing_ = 0;
};

}  // namespace

std::unique_ptr<Model> model_of(std::string_view job, int size, int rounds, std::int32_t partitions) {
  if (job == "profiles" || job == "regroup") return std::make_unique<TableModel>(job == "profiles");
  if (job == "explode") {
    return std::make_unique<StreamModel>(
        partitions, size, [](const std::string& value, int index) { return value + std::to_string(index); });
  }
  if (job != "chain") throw std::invalid_argument(fmt::format("no job is named {}", job));
  return std::make_unique<StreamModel>(partitions, 1, [=](std::string value, int /*index*/) {
    for (int step = 0; step < size; ++step) value = scramble(std::move(value), rounds);
    return value;
  });
}

}  // namespace scale
