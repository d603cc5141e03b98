#pragma once

#include <filesystem>
#include <string>

#include "millrace/proto/files.hpp"

namespace millrace::detail {

/// A node's folder of local state, locked for as long as this object lives.
class StoreFolder {
 public:
  /// Makes the folder if need be. Throws SetupError if it is in use or can't be written, and FormatError,
  /// having changed nothing, if its format is newer.
  explicit StoreFolder(const std::string& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path database() const { return path_ / "rocksdb"; }
  /// For files on their way into the database. Emptied whenever the folder is opened.
  [[nodiscard]] std::filesystem::path incoming() const { return path_ / "incoming"; }

  /// There is a database, but nothing says in which format.
  [[nodiscard]] bool has_lost_its_version() const;
  void discard_database() const;
  /// Readies the folder for a database in this version's format. False if the disk is full.
  [[nodiscard]] bool prepare() const;

 private:
  void lock();
  void check_version();
  [[noreturn]] void throw_unusable(const std::error_code& error) const;

  std::filesystem::path path_;
  Descriptor lock_;
  bool has_version_ = false;
};

}  // namespace millrace::detail
