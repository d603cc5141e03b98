#include "millrace/app/record_lines.hpp"

#include "millrace/app/safe_text.hpp"
#include "millrace/proto/errors.hpp"

namespace millrace::detail {

bool RecordLines::read(std::string_view line, RecordView& record) {
  if (is_blank(line)) return false;
  if (!separator_.empty()) {
    const std::size_t split = line.find(separator_);
    if (split == std::string_view::npos) throw FormatError{"it has no key separator"};
    record.key = read_part(line.substr(0, split), text_.key, key_);
    line.remove_prefix(split + separator_.size());
  }
  record.value = read_part(line, text_.value, value_);
  return true;
}

NullableBytes RecordLines::read_part(std::string_view text, const TextFormat& format,
                                     std::string& scratch) const {
  return null_ == text ? NullableBytes{} : format.from_text(text, scratch);
}

void RecordLines::append(std::string& out, const RecordView& record, bool for_terminal) {
  if (record.key) {
    append_part(out, record.key, text_.key, for_terminal);
    out += separator_.empty() ? std::string_view{"\t"} : separator_;
  }
  append_part(out, record.value, text_.value, for_terminal);
  out += '\n';
}

void RecordLines::append_part(std::string& out, NullableBytes bytes, const TextFormat& format,
                              bool for_terminal) {
  if (!bytes && null_) return static_cast<void>(out += *null_);
  if (!for_terminal) return format.append_text(out, bytes);
  value_.clear();
  format.append_text(value_, bytes);
  append_inert(out, value_);
}

}  // namespace millrace::detail
