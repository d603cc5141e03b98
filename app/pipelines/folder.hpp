#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "millrace/app/pipelines/child.hpp"
#include "millrace/app/pipelines/stored.hpp"

namespace millrace::pipelines {

/// Where commands leave a stream's deployment for its deployer, and the deployer leaves its status and the
/// logs. Nothing else passes between them, so no command ever sends a signal.
class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path logs() const { return path_ / "logs"; }
  /// Such as LABEL.0.log.
  [[nodiscard]] std::filesystem::path log_file(const std::string& label, std::uint32_t instance) const;
  /// Where a log goes when it is full.
  static std::filesystem::path older(const std::filesystem::path& log) { return log.string() + ".1"; }

  [[nodiscard]] std::optional<stored::Deployment> deployment() const;
  void write(const stored::Deployment& deployment) const;
  /// Without a deployment, the deployer stops its processes and ends.
  void withdraw() const;

  /// Empty unless the deployer runs.
  [[nodiscard]] std::optional<stored::DeployerStatus> status() const;
  void write(const stored::DeployerStatus& status) const;

  /// Starts a deployer, in a session of its own, with this environment for its processes.
  void start_deployer(const Words& environment) const;
  [[nodiscard]] bool has_deployer() const;

  /// While it lives, other commands wait to change the deployment. It makes the folder.
  class Turn {
   public:
    explicit Turn(const Folder& folder);

   private:
    detail::Descriptor file_;
  };

 private:
  std::filesystem::path path_;
};

}  // namespace millrace::pipelines
