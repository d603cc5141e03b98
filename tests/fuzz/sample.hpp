#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "millrace/proto/json.hpp"
#include "tests/formats/order.hpp"
#include "tests/formats/versions.hpp"

namespace millrace::fuzz {

/// It has a field of every kind.
struct Sample {
  bool flag = true;
  std::uint8_t small = 200;
  std::int64_t large = -5'000'000'000;
  float ratio = 0.25;
  double amount = 1e-7;
  shop::Status status = shop::Status::paid;
  std::chrono::sys_time<std::chrono::microseconds> placed{std::chrono::seconds{1'715'938'200}};
  Bytes raw{std::byte{0}, std::byte{255}};
  std::optional<std::string> note = "t\u00e9 \"\n";
  std::vector<shop::Line> lines{{"tea", 2}};
  std::map<std::string, std::vector<std::int32_t>> sizes{{"a", {1, -1}}};
  std::optional<Migrated> account{};

  static constexpr std::array fields_with_defaults{"small", "status", "raw", "sizes"};
};
BOOST_DESCRIBE_STRUCT(Sample, (),
                      (flag, small, large, ratio, amount, status, placed, raw, note, lines, sizes, account))

inline std::string bytes_under(const detail::Codec& codec, const Sample& sample = {}) {
  std::string bytes;
  codec.write(&sample, bytes);
  return bytes;
}

}  // namespace millrace::fuzz
