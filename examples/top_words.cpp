// Embeds a node in a program with its own main: writes a text's lines, waits, and reads the store.
// With --stay it then writes the text again and again, for the dashboard to show, until it is interrupted.
#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <millrace/millrace.hpp>

#include "words.hpp"

namespace {

using Line = millrace::Record<std::string, std::string>;
using Counts = std::vector<std::pair<std::string, std::int64_t>>;

millrace::Topology word_count() {
  millrace::Topology topology{"top-words"};
  topology.stream<std::string, std::string>("lines")
      .flat_map_values(split_words)
      .group_by([](const auto& word) { return word; })
      .count("counts");
  return topology;
}

Counts count_words(millrace::Node& node, std::istream& text) {
  node.start();
  for (std::vector<Line> lines; text; lines.clear()) {
    for (std::string line; lines.size() < 50'000 && std::getline(text, line);)
      lines.push_back({.value = line});
    node.write_all("lines", lines);
  }
  node.wait_until_idle();
  return node.store<std::string, std::int64_t>("counts").all();
}

void print_top_ten(Counts counts) {
  std::ranges::sort(counts, {},
                    [](const auto& row) { return std::pair{-row.second, std::string_view{row.first}}; });
  counts.resize(std::min<std::size_t>(counts.size(), 10));
  for (const auto& [word, count] : counts) std::cout << std::setw(8) << count << ' ' << word << '\n';
  std::cout.flush();
}

void repeat_until(const sigset_t& signals, millrace::Node& node, std::istream& text) {
  const timespec pause{.tv_sec = 0, .tv_nsec = 100'000'000};
  for (std::vector<Line> lines; sigtimedwait(&signals, nullptr, &pause) < 0; lines.clear()) {
    if (!text) {
      text.clear();
      text.seekg(0);
    }
    for (std::string line; lines.size() < 200 && std::getline(text, line);) lines.push_back({.value = line});
    node.write_all("lines", lines);
  }
}

/// Each run starts from nothing, so its data goes in a folder of its own.
struct ScratchFolder {
  ScratchFolder() {
    if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("can't make a folder like " + path);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "top-words-XXXXXX";
};

}  // namespace

int main(int argc, char** argv) try {
  const bool stays = argc == 3 && std::string_view{argv[1]} == "--stay";
  if (argc != 2 && !stays) throw std::runtime_error("usage: top-words [--stay] FILE");
  const std::string file = argv[argc - 1];
  std::ifstream text{file};
  if (!text) throw std::runtime_error("can't open " + file);
  text.exceptions(std::ios::badbit);

  // Blocked before any thread starts, these signals wait until they are asked for.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  if (stays) pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const ScratchFolder folder;
  millrace::Node node{word_count(), {.data_dir = folder.path, .http = {.listen = "127.0.0.1:0"}}};
  print_top_ten(count_words(node, text));
  if (!stays) return 0;
  std::cerr << "The dashboard is at " << node.http_url() << " until you press Ctrl-C.\n";
  repeat_until(signals, node, text);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
