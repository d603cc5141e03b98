#pragma once

#include "millrace/proto/record_buffer.hpp"

namespace millrace {

struct LogRecord : RecordView {
  Offset offset = 0;
};

}  // namespace millrace
