#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "millrace/runtime/log/journal/journal.hpp"
#include "tests/cluster/rig/rig.hpp"
#include "tests/stored/shop.hpp"

namespace rig {

using Texts = std::vector<std::string>;

/// A data folder of the application `shop`, on the embedded log.
class Archive {
 public:
  /// Fills the folder from the fixture of this format version.
  void unpack(int version = 1) const;
  [[nodiscard]] millrace::Log& log();
  void close_log() { log_.reset(); }
  [[nodiscard]] std::unique_ptr<millrace::Node> start();

  void append(const std::string& topic, const millrace::RecordView& record);
  /// Each record as "KEY: VALUE", in order, and with its headers if it has any.
  [[nodiscard]] Texts read(const std::string& topic, millrace::Offset from = 0);
  [[nodiscard]] millrace::Offset end(const std::string& topic);

  /// A writer of the application's journal, which waits for no predecessor.
  [[nodiscard]] std::unique_ptr<millrace::Writer> open_journaled(std::unique_ptr<millrace::Writer> plain);
  static millrace::detail::JournalSettings journal();

  Rig rig;
  std::filesystem::path data = rig.folder / "data";
  std::filesystem::path state = data / "state";
  std::shared_ptr<Mischief> mischief = std::make_shared<Mischief>();

 private:
  std::unique_ptr<millrace::Log> log_;
};

}  // namespace rig
