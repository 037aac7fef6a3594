#include "cmd/render/site_view.h"

namespace cudatap::render {

void add_site_facts(const run_file::Run& /*run*/, const run_file::Launch& /*launch*/,
                    std::vector<Row>& /*rows*/) {}

void add_site_json(const run_file::Run& /*run*/, const run_file::Launch& /*launch*/,
                   nlohmann::ordered_json& /*json*/) {}

}  // namespace cudatap::render
