// The `--json` rendering of a kernel's banks. Scripts rely on its fields: docs/bank.md lists them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cmd/banks/questions.h"

namespace cudatap::render {

nlohmann::ordered_json explanation_json(const banks::Explanation& explanation);

// One object, with its line break. With no answers, it has the whole map.
std::string bank_json(const banks::BankMap& map, const std::vector<std::string>& remarks,
                      const std::vector<banks::Answer>& answers);

}  // namespace cudatap::render
