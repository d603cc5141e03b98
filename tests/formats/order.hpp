#pragma once

#include <chrono>
#include <map>
#include <millrace/proto/json.hpp>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace shop {

enum class Status { open, paid, shipped };
BOOST_DESCRIBE_ENUM(Status, open, paid, shipped)

struct Line {
  std::string product;
  std::int32_t quantity = 1;

  static constexpr std::array fields_with_defaults{"quantity"};
  bool operator==(const Line&) const = default;
};
BOOST_DESCRIBE_STRUCT(Line, (), (product, quantity))

struct Order {
  std::int64_t id = 0;
  Status status = Status::open;
  std::chrono::sys_time<std::chrono::milliseconds> placed;
  std::vector<Line> lines;
  std::unordered_map<std::string, double> taxes;
  std::optional<std::string> note;

  bool operator==(const Order&) const = default;
};
BOOST_DESCRIBE_STRUCT(Order, (), (id, status, placed, lines, taxes, note))

}  // namespace shop
