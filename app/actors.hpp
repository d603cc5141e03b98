#pragma once

// Users' own CAF actors as steps. This is the only public header that brings CAF's headers with it.
#include "millrace/millrace.hpp"
#include "millrace/runtime/dsl/actor_steps.hpp"
