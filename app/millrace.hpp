// All that a Millrace program needs.
#pragma once

#include "millrace/app/metrics.hpp"
#include "millrace/app/node.hpp"
#include "millrace/app/run.hpp"
#include "millrace/runtime/dsl/topology.hpp"
#include "millrace/runtime/testing/test_driver.hpp"
