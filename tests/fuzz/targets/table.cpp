#include <absl/strings/escaping.h>
#include <google/protobuf/stubs/logging.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "tests/fuzz/target.hpp"

namespace millrace::fuzz {

Targets all_targets() {
  // Protobuf would print a line for each string that is not UTF-8.
  google::protobuf::SetLogHandler(nullptr);
  Targets all;
  for (const auto group : {record_targets, operator_targets, message_targets, struct_targets, schema_targets,
                           setting_targets, text_targets}) {
    for (Target& target : group()) all.push_back(std::move(target));
  }
  return all;
}

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error{std::string{"it does not hold that "} + property};
}

void require_same(std::string_view one, std::string_view other, const char* property) {
  if (one == other) return;
  const std::string both =
      absl::CHexEscape(std::string{one}) + " and " + absl::CHexEscape(std::string{other});
  require(false, (property + (": " + both)).c_str());
}

std::string_view take_part(std::string_view& input) {
  const std::string_view part = input.substr(0, input.find(divider));
  input.remove_prefix(std::min(part.size() + 1, input.size()));
  return part;
}

std::string file_with(std::string_view content) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  require(ftruncate(file, 0) == 0 && pwrite(file, content.data(), content.size(), 0) == std::ssize(content),
          "a file in memory can be written");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace millrace::fuzz
