#pragma once

#include <memory>
#include <string>

#include "millrace/app/text_format.hpp"
#include "millrace/runtime/log/log.hpp"

// A record as one JSON object, which `consume --json` prints and `produce --from-json` reads.
namespace millrace::command {

/// Without a line end. Throws FormatError for a part that is not in its format.
void append_record_json(std::string& out, const detail::TopicText& text, std::int32_t partition,
                        const LogRecord& record);

class JsonRecords {
 public:
  explicit JsonRecords(detail::TopicText text);
  JsonRecords(const JsonRecords&) = delete;
  JsonRecords& operator=(const JsonRecords&) = delete;
  ~JsonRecords();

  /// As RecordLines::read. The line's headers follow those that the record has.
  bool read(std::string_view line, RecordView& record);

 private:
  struct Parser;

  detail::TopicText text_;
  std::unique_ptr<Parser> parser_;
  std::string key_;
  std::string value_;
  std::string headers_;
};

}  // namespace millrace::command
