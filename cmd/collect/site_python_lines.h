// Reads CPython's tables from bytecode to source lines, which have had three formats.
#pragma once

#include <cstdint>

#include "common/base/bytes.h"
#include "common/format/sites.h"

namespace cudatap {

// The line of the instruction at byte `offset`, or 0 if it has none.
uint32_t python_line(const segment::PythonCode& code, Bytes table, uint64_t offset);

}  // namespace cudatap
