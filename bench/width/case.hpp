#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace width {

struct Size {
  std::int64_t records = 0;
  std::int64_t keys = 0;
};

/// In nanoseconds. CPU time is that of the whole process, and of the children that have ended.
struct Cost {
  double cpu = 0;
  double wall = 0;
};

/// Runs the work, and divides its cost by the number of units in it.
Cost cost_of(std::int64_t units, const std::function<void()>& work);

/// Runs work on this thread whose CPU time no `cost_of` is to count.
void uncounted(const std::function<void()>& work);

/// Throws unless the condition holds.
void check(bool condition, const char* otherwise);

struct Case {
  std::string name;
  /// What its cost is divided by.
  std::string unit;
  /// Throws if the result is wrong.
  std::function<Cost(Size)> run;
};

using Cases = std::vector<Case>;

void add_stream_cases(Cases& cases);
void add_aggregate_cases(Cases& cases);
void add_window_cases(Cases& cases);
void add_join_cases(Cases& cases);
void add_store_cases(Cases& cases);
void add_serde_cases(Cases& cases);
void add_query_cases(Cases& cases);
void add_tool_cases(Cases& cases);

/// A new temporary folder, which is deleted with this object.
struct Folder {
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  std::filesystem::path path;
};

/// The standard output of the millrace command. Throws if it fails.
std::string run_command(const std::string& arguments);

}  // namespace width
