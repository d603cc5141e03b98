// usage: config-reference PAGE [--write]
// Checks, or rewrites, the end of docs/configuration.md, which is made from the table of settings.

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <fstream>
#include <iostream>

#include "millrace/app/config/java_names.hpp"
#include "millrace/app/config/table.hpp"

using namespace millrace::detail;

namespace {

constexpr std::string_view marker =
    "<!-- The rest is made by: build/bin/config-reference docs/configuration.md --write -->\n";

std::string code(const std::string& text) {
  return text.empty() ? "" : "`" + absl::StrReplaceAll(text, {{"|", "\\|"}}) + "`";
}

std::string reference() {
  std::string page;
  Flags defaults;
  for (const SettingGroup& group : settings_table(defaults)) {
    absl::StrAppend(&page, "\n### ", group.title,
                    "\n\n| Name | Value | Default | Meaning |\n|---|---|---|---|\n");
    for (const auto& [name, field, help, reach] : group.settings) {
      absl::StrAppend(&page, "| ", code(reach == SettingReach::flag ? flag_of(name) : name), " | ",
                      code(field.kind), field.clear ? ", a list" : "", " | ", code(field.shown), " | ", help,
                      " |\n");
    }
  }
  page += "\n### Other names\n\n| This name | Means |\n|---|---|\n";
  for (const auto& [theirs, ours] : synonyms())
    absl::StrAppend(&page, "| ", code(std::string{theirs}), " | ", code(std::string{ours}), " |\n");
  return page;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const std::string page = read_text_file(argv[1]);
  const std::string current = page.substr(0, page.find(marker)).append(marker) + reference();
  if (argc > 2 && std::string_view{argv[2]} == "--write")
    return (std::ofstream{argv[1]} << current << std::flush) ? 0 : 1;
  if (page == current) return 0;
  std::cerr << "The page is out of date. Run: " << argv[0] << ' ' << argv[1] << " --write\n";
  return 1;
}
