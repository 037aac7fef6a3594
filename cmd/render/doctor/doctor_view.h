// The report of `doctor`, as text and as JSON.
#pragma once

#include "cmd/doctor/report.h"

namespace cudatap::render {

// The columns have fixed widths, so each can be printed as soon as it is done.
std::string doctor_check_text(const doctor::Check& check, bool colour);
std::string doctor_summary_text(const doctor::Report& report, bool colour);

std::string doctor_json(const doctor::Report& report);

}  // namespace cudatap::render
