#include "millrace/app/identity.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>

#include "millrace/cluster/control_state.hpp"

namespace millrace::detail {
namespace {

std::string default_name() {
  static std::atomic<int> nodes = 0;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const int number = ++nodes;
  return fmt::format("{}-{}{}", host.data(), getpid(), number == 1 ? "" : "." + std::to_string(number));
}

std::string build() {
  struct stat program{};
  return stat("/proc/self/exe", &program) == 0 ? fmt::format("{}/{}", program.st_size, program.st_mtime) : "";
}

}  // namespace

std::string this_machine() {
  std::string boot;
  struct stat network{};
  if (!(std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot) ||
      stat("/proc/thread-self/ns/net", &network) != 0)
    return random_name();
  return fmt::format("{}/{}", boot, network.st_ino);
}

wire::NodeInfo describe_self(const Settings& settings, const Network& network) {
  wire::NodeInfo self;
  self.set_process(random_name() + random_name());
  self.set_name(settings.node_name.empty() ? default_name() : settings.node_name);
  self.set_address(network.address());
  self.set_loopback(network.is_loopback());
  self.set_machine(this_machine());
  self.set_capacity(settings.capacity);
  self.set_rack(settings.rack);
  self.set_build(build());
  return self;
}

}  // namespace millrace::detail
