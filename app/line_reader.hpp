#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "millrace/proto/files.hpp"

namespace millrace::detail {

/// Reads a file or a pipe as lines, in constant memory. CRLF, a UTF-8 byte order mark and a missing last
/// newline make no difference. UTF-16, and lines that end in CR alone, are refused.
class LineReader {
 public:
  /// "-" is standard input. Throws SetupError if the file can't be opened.
  explicit LineReader(const std::string& file);

  /// Waits for bytes, and visits the lines that they complete. False once the input has ended, or the
  /// descriptor `interrupt` is readable.
  bool read(int interrupt, const std::function<void(std::string_view)>& visit);

  /// Such as "'orders.txt', line 3", for the line that was last visited.
  [[nodiscard]] std::string place() const;

 private:
  void check_first_line(std::string_view start, bool is_all) const;
  void visit_line(std::string_view line, const std::function<void(std::string_view)>& visit);

  std::string name_;
  Descriptor descriptor_;
  /// Its first `kept_` bytes are the start of a line.
  std::string buffer_;
  std::size_t kept_ = 0;
  std::uint64_t line_ = 0;
};

}  // namespace millrace::detail
