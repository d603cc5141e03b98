#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace::detail {

/// One message of a repartition topic. docs/formats/repartition-topics.md gives the bytes.
struct Pack {
  enum class Kind : std::uint8_t {
    /// The body is a RecordBuffer's bytes.
    records,
    /// The body is a SenderProgress message.
    progress,
  };

  static constexpr std::size_t longest_header = 12;

  Kind kind = Kind::records;
  /// The partition of the task that wrote it.
  std::int32_t sender = 0;
  /// How many of the first records were within the sender's own clock cap, and so show its progress.
  std::uint32_t leading = 0;
  std::string_view body{};

  /// Replaces the content of `out`.
  void write(std::string& out) const;

  /// The body points into the bytes. Throws FormatError.
  static Pack read(std::string_view bytes);
};

}  // namespace millrace::detail
