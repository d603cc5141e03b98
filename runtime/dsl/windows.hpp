#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

// The kinds of windows, for `windowed_by`. All have these options:
//   grace         How long after its end, in stream time, a window still takes records. It must be given.
//   emit          Whether every update is sent on, or only each window's result.
//   idle_timeout  Once no record has come for this long and nothing is left to read, stream time runs on with
//                 the wall clock. 0 is never.
//   retention     How long a window can be queried, from its start or a session's end. 0 is the minimum.
namespace millrace {

enum class Emit : std::uint8_t { on_update, on_close };

/// Windows of [start, start + size), back to back from the Unix epoch.
struct TumblingWindows {
  std::chrono::milliseconds size{};
  std::optional<std::chrono::milliseconds> grace{};
  Emit emit = Emit::on_update;
  std::chrono::milliseconds idle_timeout{};
  std::chrono::milliseconds retention{};
};

/// Windows of [start, start + size), one starting every `advance`.
struct HoppingWindows {
  std::chrono::milliseconds size{};
  std::chrono::milliseconds advance{};
  std::optional<std::chrono::milliseconds> grace{};
  Emit emit = Emit::on_update;
  std::chrono::milliseconds idle_timeout{};
  std::chrono::milliseconds retention{};
};

/// A window of [start, start + size] for each distinct set of a key's records that are at most `size` apart.
struct SlidingWindows {
  std::chrono::milliseconds size{};
  std::optional<std::chrono::milliseconds> grace{};
  Emit emit = Emit::on_update;
  std::chrono::milliseconds idle_timeout{};
  std::chrono::milliseconds retention{};
};

/// A window for each run of a key's records that follow each other by at most `gap`.
struct SessionWindows {
  std::chrono::milliseconds gap{};
  std::optional<std::chrono::milliseconds> grace{};
  Emit emit = Emit::on_update;
  std::chrono::milliseconds idle_timeout{};
  std::chrono::milliseconds retention{};
};

}  // namespace millrace
