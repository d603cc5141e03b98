#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <span>

#include "builder.hpp"
#include "modes.hpp"

namespace scenarios {
namespace {

struct Request {
  std::vector<std::string> groups = mode_groups;
  std::vector<std::string> files;
  bool verbose = false;
};

struct Totals {
  std::size_t runs = 0;
  std::size_t disagreements = 0;
};

bool contains(const std::vector<std::string>& all, const std::string& one) {
  return std::ranges::contains(all, one);
}

void add_files(const std::string& path, std::vector<std::string>& files) {
  if (!std::filesystem::is_directory(path)) return files.push_back(path);
  const auto first = static_cast<std::ptrdiff_t>(files.size());
  for (const auto& entry : std::filesystem::recursive_directory_iterator{path}) {
    if (entry.path().extension() == ".json") files.push_back(entry.path().string());
  }
  // Shorter names first puts seeds in their order.
  std::sort(files.begin() + first, files.end(), [](const std::string& left, const std::string& right) {
    return left.size() != right.size() ? left.size() < right.size() : left < right;
  });
}

std::optional<Request> parse(std::span<char*> arguments) {
  Request request;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
    if (argument == "--modes" && i + 1 < arguments.size()) {
      request.groups = absl::StrSplit(arguments[++i], ',');
    } else if (argument == "--verbose") {
      request.verbose = true;
    } else if (argument.starts_with('-')) {
      return std::nullopt;
    } else {
      add_files(argument, request.files);
    }
  }
  const auto known = [](const std::string& group) { return contains(mode_groups, group); };
  if (arguments.empty() || !std::ranges::all_of(request.groups, known)) return std::nullopt;
  return request;
}

void check(const std::string& file, const Request& request, Totals& totals) {
  const auto report = [&](const std::string& what) {
    ++totals.disagreements;
    std::cout << file << ": " << what << '\n' << std::flush;
  };
  try {
    const Scenario scenario = read_scenario(file);
    const Builder builder{scenario};
    for (const Mode& mode : modes_of(scenario)) {
      if (!contains(request.groups, mode.group)) continue;
      if (request.verbose) std::cerr << "running " << file << ": " << mode.text() << '\n';
      ++totals.runs;
      if (const auto found = disagreement(scenario, builder.topology, mode))
        report(mode.text() + ": " + *found);
    }
  } catch (const std::exception& error) {
    report(error.what());
  }
}

}  // namespace
}  // namespace scenarios

int main(int argc, char** argv) {
  const auto request = scenarios::parse({argv + 1, argv + argc});
  if (!request) {
    std::cerr
        << "usage: millrace-scenarios [--modes MODE,...] [--verbose] PATH...\n"
           "Runs the oracle's scenario files, or the folders that hold them, and prints each disagreement.\n"
           "Steps count from 1. The modes, all by default: "
        << absl::StrJoin(scenarios::mode_groups, ", ") << '\n';
    return 2;
  }
  scenarios::Totals totals;
  for (const std::string& file : request->files) scenarios::check(file, *request, totals);
  std::cout << request->files.size() << " scenarios, " << totals.runs << " runs, " << totals.disagreements
            << " disagreements\n";
  return totals.runs > 0 && totals.disagreements == 0 ? 0 : 1;
}
