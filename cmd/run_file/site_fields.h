// Reads the records of call sites. Only record_parser.cpp includes it.
#pragma once

#include "cmd/run_file/json_fields.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

inline void add_site_record(std::string_view /*type*/, Fields& /*fields*/, Run& /*run*/) {}

}  // namespace cudatap::run_file
