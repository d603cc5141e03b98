#pragma once

#include <string>

#include "millrace/app/settings.hpp"
#include "millrace/proto/files.hpp"

namespace millrace::detail {

/// The folder for one node's stores. By default it is the first under `data_dir` that no running node has
/// claimed, so that a program can be started twice, and finds its state again when restarted.
class StateFolder {
 public:
  explicit StateFolder(const Settings& settings);

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  Descriptor claim_;
};

}  // namespace millrace::detail
