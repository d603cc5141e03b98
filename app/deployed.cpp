#include "millrace/app/deployed.hpp"

#include <unistd.h>

#include "millrace/proto/errors.hpp"

namespace millrace::detail {

std::string list_bindings(const std::set<std::string>& inputs, const std::set<std::string>& outputs) {
  std::string text{bindings_heading};
  for (const std::string& name : inputs) text += "input " + name + "\n";
  for (const std::string& name : outputs) text += "output " + name + "\n";
  return text;
}

void announce_ready(int descriptor) {
  if (descriptor == 0) return;
  if (write(descriptor, "\n", 1) != 1) throw SetupError{"the descriptor of --ready-fd can't be written"};
  ::close(descriptor);
}

}  // namespace millrace::detail
