#pragma once

#include <functional>
#include <string>
#include <vector>

#include "millrace/proto/peer.pb.h"
#include "millrace/state/query.hpp"

// Queries and their answers, to and from the messages that carry them.
namespace millrace::detail {

using ReplyHandler = std::function<void(wire::Reply)>;

wire::Query to_wire(const StoreQuery& query);
StoreQuery from_wire(const wire::Query& query);

wire::Reply reply_with(std::vector<StoreRow> rows);
std::vector<StoreRow> rows_of(wire::Reply reply);

/// `final` means that asking again would not help.
wire::Reply refusal(const std::string& why, bool final = false);

}  // namespace millrace::detail
