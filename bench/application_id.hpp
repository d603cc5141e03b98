#pragma once

#include <string>
#include <string_view>

/// What follows --application-id, which a job needs before `run` does, since its topics are named after it.
/// Empty if there is none.
inline std::string application_id(int argc, const char* const* argv) {
  for (int at = 1; at + 1 < argc; ++at) {
    if (std::string_view{argv[at]} == "--application-id") return argv[at + 1];
  }
  return {};
}
