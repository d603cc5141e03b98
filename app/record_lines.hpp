#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "millrace/app/text_format.hpp"
#include "millrace/proto/record_buffer.hpp"

namespace millrace::detail {

inline bool is_blank(std::string_view line) {
  return line.find_first_not_of(" \t") == std::string_view::npos;
}

/// Records as lines of text, for `--input`, `--output` and the millrace command. Used by one thread at a
/// time.
class RecordLines {
 public:
  /// Without a separator, lines that are read have no keys, and keys are printed before a tab.
  RecordLines(TopicText text, std::string separator)
      : text_(std::move(text)), separator_(std::move(separator)) {}

  /// A key or value that is null is read and printed as this text.
  void set_null(std::optional<std::string> text) { null_ = std::move(text); }

  /// Sets the key and value, which are valid until the next call. False for a blank line, which is no record.
  /// Throws FormatError.
  bool read(std::string_view line, RecordView& record);

  /// Appends the record and a line end. For a terminal, the key and value are made inert.
  void append(std::string& out, const RecordView& record, bool for_terminal);

 private:
  NullableBytes read_part(std::string_view text, const TextFormat& format, std::string& scratch) const;
  void append_part(std::string& out, NullableBytes bytes, const TextFormat& format, bool for_terminal);

  TopicText text_;
  std::string separator_;
  std::optional<std::string> null_;
  std::string key_;
  std::string value_;
};

}  // namespace millrace::detail
