#include "millrace/app/command/output.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "millrace/proto/errors.hpp"

namespace millrace::command {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view erase_line = "\r\x1b[K";
/// A longer cell pushes its own row out of line, instead of widening every row.
constexpr std::size_t widest_column = 60;

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string spaced(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string aligned(const std::vector<std::vector<Cell>>& rows, const std::vector<bool>& to_the_right) {
  std::vector<std::size_t> widths(to_the_right.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), std::min(width_of(row[column].text), widest_column));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string& cell = row[column].text;
      const std::string room(widths[column] - std::min(widths[column], width_of(cell)), ' ');
      const bool is_last = column + 1 == row.size();
      if (to_the_right[column]) text += room;
      text += cell;
      if (!is_last) text += to_the_right[column] ? "  " : room + "  ";
    }
    text += '\n';
  }
  return text;
}

void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

void print(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EPIPE) {
      throw OutputClosed{};
    } else if (errno == EAGAIN || errno == EINTR) {
      pollfd room{STDOUT_FILENO, POLLOUT, 0};
      poll(&room, 1, -1);
    } else {
      throw Error{fmt::format("can't write to standard output: {}", std::strerror(errno))};
    }
  }
}

void remark(std::string_view line) { write_error(inert(line) + '\n'); }

Cell Cell::of_json(std::string json) {
  Cell cell;
  cell.text = inert(json);
  cell.json = std::move(json);
  return cell;
}

std::string json_object(const std::vector<Field>& fields) {
  std::string json = "{";
  for (const auto& [name, value] : fields)
    json += fmt::format("{}{}:{}", json.size() > 1 ? "," : "", json_quoted(name), value.json);
  return json + '}';
}

std::string field_lines(const std::vector<Field>& fields) {
  std::vector<std::vector<Cell>> rows;
  rows.reserve(fields.size());
  for (const auto& [name, value] : fields) rows.push_back({spaced(name) + ':', value});
  return aligned(rows, {false, false});
}

std::string Listing::text() const {
  std::vector<std::vector<Cell>> rows(1);
  std::vector<bool> numeric;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    rows.front().emplace_back(absl::AsciiStrToUpper(spaced(columns_[column])));
    numeric.push_back(std::ranges::any_of(rows_, [&](const auto& row) { return row.at(column).is_number; }));
  }
  rows.insert(rows.end(), rows_.begin(), rows_.end());
  return aligned(rows, numeric);
}

std::string Listing::json() const {
  std::string json = "[";
  for (const auto& row : rows_) {
    std::vector<Field> fields;
    fields.reserve(row.size());
    for (std::size_t column = 0; column < row.size(); ++column)
      fields.push_back({columns_.at(column), row[column]});
    json += (json.size() > 1 ? "," : "") + json_object(fields);
  }
  return json + ']';
}

Progress::Progress(std::string_view what, std::uint64_t total)
    : what_(inert(what)),
      total_(total),
      on_terminal_(isatty(STDERR_FILENO) == 1),
      next_(start_ + (on_terminal_ ? 1s : 10s)) {}

Progress::~Progress() {
  if (drawn_) write_error(erase_line);
}

void Progress::advance(std::uint64_t count) {
  done_ += count;
  const auto now = Clock::now();
  if (now < next_) return;
  next_ = now + (on_terminal_ ? 200ms : 10s);
  const std::chrono::duration<double> taken = now - start_;
  const std::string line =
      fmt::format("{}{} {}, {:.0f} a second", done_, total_ == 0 ? "" : fmt::format(" of {}", total_), what_,
                  static_cast<double>(done_) / taken.count());
  drawn_ = on_terminal_;
  write_error(on_terminal_ ? std::string{erase_line} + line : line + '\n');
}

}  // namespace millrace::command
