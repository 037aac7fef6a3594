// A launch's call site, as text and as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cmd/render/page.h"
#include "cmd/types/typed_run.h"

namespace cudatap::render {

// "step > forward". Empty outside of NVTX ranges.
std::string ranges_in_words(const run_file::Run& run, run::Id site);

void add_site_facts(const run_file::Run& run, const run_file::Launch& launch,
                    std::vector<Row>& rows);
void add_site_json(const run_file::Run& run, const run_file::Launch& launch,
                   nlohmann::ordered_json& json);

}  // namespace cudatap::render
