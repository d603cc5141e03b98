#pragma once

#include <memory>

#include "millrace/proto/control.pb.h"
#include "millrace/runtime/task/layout.hpp"

// A schema id is part of the key bytes that choose a partition. The manifest pins the id that repartitions
// use, so that a new version in the registry moves no key away from its state.
namespace millrace::detail {

/// Returns a copy of `layout.plan` with the schema ids that `stored` pins. It resolves the others in
/// `registry`, which may be null, and throws Unavailable if that does not respond.
std::shared_ptr<const Plan> pin_key_schemas(const Layout& layout, const wire::Manifest& stored, Log& log,
                                            const std::shared_ptr<SchemaRegistry>& registry);

/// Adds the schema ids that `plan` has pinned to `manifest`.
void add_key_schemas(const Plan& plan, wire::Manifest& manifest);

}  // namespace millrace::detail
