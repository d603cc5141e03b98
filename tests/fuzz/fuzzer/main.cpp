// usage: fuzzer TARGET FOLDER [LIBFUZZER OPTION...], which puts the seeds into the folder and fuzzes from
// there
//        fuzzer TARGET FILE..., which runs the target on those inputs
//        fuzzer, which lists the targets
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/target.hpp"

namespace {

bool (*run)(std::string_view input) = nullptr;

void write_inputs(const std::filesystem::path& stem, const std::vector<std::string>& inputs) {
  for (std::size_t index = 0; index < inputs.size(); ++index)
    std::ofstream{stem.string() + std::to_string(index), std::ios::binary} << inputs[index];
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using millrace::fuzz::Target;
  const std::vector<std::string> words{*argv, *argv + *argc};
  static const auto targets = millrace::fuzz::all_targets();
  const auto target = words.size() < 3 ? targets.end() : std::ranges::find(targets, words[1], &Target::name);
  if (target == targets.end()) {
    for (const Target& each : targets) std::cout << each.name << '\n';
    std::exit(words.size() == 1 ? 0 : 2);
  }
  run = target->run;
  if (const std::filesystem::path folder = words[2]; is_directory(folder)) {
    write_inputs(folder / "seed-", target->seeds);
    write_inputs(folder / "kept-", target->kept);
  }
  (*argv)[1] = (*argv)[0];
  ++*argv;
  --*argc;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  run({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
