#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/app/safe_text.hpp"

// Results go to standard output; progress and remarks go to standard error.
namespace millrace::command {

using detail::inert;
using detail::json_quoted;

/// Thrown by `print` once the reader of standard output has gone, as `head` does. The exit code is 0.
struct OutputClosed {};

/// Writes the bytes as they are, at once. Throws Error if it can't.
void print(std::string_view bytes);

/// One line on standard error, made inert.
void remark(std::string_view line);

/// A value as a table shows it, and as JSON. Text is made inert.
struct Cell {
  std::string text = "-";
  std::string json = "null";
  bool is_number = false;

  Cell() = default;
  Cell(std::string_view value) : text(inert(value)), json(json_quoted(value)) {}
  Cell(const std::string& value) : Cell(std::string_view{value}) {}
  Cell(const char* value) : Cell(std::string_view{value}) {}
  Cell(bool value) : text(value ? "yes" : "no"), json(value ? "true" : "false") {}
  template <std::integral Number>
  Cell(Number value) : text(std::to_string(value)), json(text), is_number(true) {}
  template <class T>
  Cell(const std::optional<T>& value) : Cell(value ? Cell{*value} : Cell{}) {}

  /// A value that is JSON already.
  static Cell of_json(std::string json);
};

struct Field {
  std::string name;
  Cell value;
};

std::string json_object(const std::vector<Field>& fields);

/// A line for each field, with the values aligned.
std::string field_lines(const std::vector<Field>& fields);

/// Rows under column names such as "end_offset", which head the text as END OFFSET.
class Listing {
 public:
  explicit Listing(std::vector<std::string> columns) : columns_(std::move(columns)) {}

  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }

  [[nodiscard]] std::string text() const;
  /// An array of objects.
  [[nodiscard]] std::string json() const;
  void print(bool as_json) const { command::print(as_json ? json() + '\n' : text()); }

 private:
  std::vector<std::string> columns_;
  std::vector<std::vector<Cell>> rows_;
};

/// Tells how long work is going, after its first second: on a terminal in one line that it redraws and
/// erases at the end, and elsewhere in a line every ten seconds. Used by one thread at a time.
class Progress {
 public:
  /// `what` follows the count, as in "records written". A total of 0 is unknown.
  explicit Progress(std::string_view what, std::uint64_t total = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// It reads the clock, so call it for each batch.
  void advance(std::uint64_t count);
  [[nodiscard]] std::uint64_t done() const { return done_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::string what_;
  std::uint64_t total_;
  std::uint64_t done_ = 0;
  bool on_terminal_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_;
};

}  // namespace millrace::command
