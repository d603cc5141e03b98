#pragma once

#include <string>

#include "millrace/app/settings.hpp"
#include "millrace/cluster/network.hpp"
#include "millrace/proto/control.pb.h"

namespace millrace::detail {

/// One boot of one kernel, and one network namespace in it. If that can't be told, it is like no other.
std::string this_machine();

/// What this start of a node tells the others of itself.
wire::NodeInfo describe_self(const Settings& settings, const Network& network);

}  // namespace millrace::detail
