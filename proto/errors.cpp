#include "millrace/proto/errors.hpp"

namespace millrace::detail {

bool is_handling_unavailable() {
  if (!std::current_exception()) return false;
  try {
    throw;
  } catch (const Unavailable&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace millrace::detail
