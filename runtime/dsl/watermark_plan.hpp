#pragma once

#include "millrace/runtime/dsl/plan.hpp"

namespace millrace::detail {

/// Decides which repartitions carry progress, what each operator's watermark is computed from, and which
/// streams wait for a table. Dependencies follow the edges between operators, which have no cycle even where
/// stages do.
void plan_watermarks(Plan& plan);

}  // namespace millrace::detail
