// A kernel's `banks` as JSON.
#pragma once

#include "cmd/collect/json_line.h"
#include "cmd/records/bank_layout.h"

namespace cudatap {

void write_banks(JsonLine& line, const run::BankLayout& banks);

}  // namespace cudatap
