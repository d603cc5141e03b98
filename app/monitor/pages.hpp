#pragma once

#include <string>

#include "millrace/app/http/json.hpp"
#include "millrace/app/http/message.hpp"
#include "millrace/app/session.hpp"

// What docs/http-api.md and docs/monitoring.md describe. They block, and throw Error if the node has stopped.
namespace millrace::detail {

http::Json status_page(const Session& session, const std::string& application);
http::Json history_page(const Session& session);

http::Json topology_page(const Layout& layout);
http::Json stores_page(const Layout& layout);

/// Throws FormatError for a bad parameter, and SetupError if there is no such store.
http::Json rows_page(const Session& session, const std::string& store, const http::Request& request);

std::string metrics_page(const Session& session, const std::string& application);

}  // namespace millrace::detail
