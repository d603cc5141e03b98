#pragma once

#include <prometheus/metric_family.h>

#include <vector>

namespace millrace::detail {

/// All that the process has made through app/metrics.hpp.
std::vector<prometheus::MetricFamily> collect_users_metrics();

}  // namespace millrace::detail
