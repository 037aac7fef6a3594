// A kernel's banks, and the answers about them, as text.
#pragma once

#include "cmd/banks/questions.h"
#include "cmd/render/page.h"

namespace cudatap::render {

// Which launch and kernel it is, and what to beware of.
void add_bank_heading(const banks::BankMap& map, const std::vector<std::string>& remarks,
                      Page& page);

void add_bank_map(const banks::BankMap& map, Page& page);

// The answer must have no problem.
void add_bank_answer(const banks::Answer& answer, Page& page);

}  // namespace cudatap::render
