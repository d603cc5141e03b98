#include "millrace/actors/batch.hpp"

namespace millrace::detail {

Batch::Batch() = default;
Batch::~Batch() = default;

}  // namespace millrace::detail
