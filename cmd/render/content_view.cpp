#include "cmd/render/content_view.h"

namespace cudatap::render {

void add_content_table(const types::TypedRun& /*typed*/, const run_file::Launch& /*launch*/,
                       Page& /*page*/) {}

void add_content_json(const run_file::Run& /*run*/, const run_file::Launch& /*launch*/,
                      nlohmann::ordered_json& /*json*/) {}

}  // namespace cudatap::render
