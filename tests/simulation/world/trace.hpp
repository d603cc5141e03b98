#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/actors/actor.hpp"

namespace simulation {

using millrace::detail::Micros;

/// What has happened in one run: a digest of everything, lines for people, and the first flaw.
struct Trace {
  void mix(std::uint64_t number) {
    digest = (digest ^ number) * 0x9e3779b97f4a7c15;
    digest ^= digest >> 32;
  }

  void mix(std::string_view bytes) {
    mix(bytes.size());
    for (const char byte : bytes) mix(static_cast<unsigned char>(byte));
  }

  void say(const std::string& line) {
    mix(lines.emplace_back(std::to_string(now.count() / 1000) + " " + line));
  }

  void fail(const std::string& why) {
    if (flaw.empty()) say("FLAW: " + (flaw = why));
  }

  [[nodiscard]] std::string story() const {
    std::string text;
    for (const std::string& line : lines) text += line + "\n";
    return text;
  }

  Micros now{0};
  std::uint64_t digest = 0;
  std::vector<std::string> lines;
  std::string flaw;
};

}  // namespace simulation
