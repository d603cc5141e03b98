#pragma once

#include <millrace/millrace.hpp>

/// Reads the topic `lines`, keeps each word's count in the store `counts`, and writes it to `word-counts`.
millrace::Topology make_topology();
