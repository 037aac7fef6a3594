// Reads the records of faults and hangs. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/assembler.h"
#include "cmd/run_file/json_fields.h"

namespace cudatap::run_file {

inline void add_fault_record(std::string_view /*type*/, Fields& /*fields*/,
                             Assembler& /*assembler*/) {}

}  // namespace cudatap::run_file
