#include "cmd/render/content_view.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

#include "cmd/diff/content_places.h"
#include "cmd/run_file/contents.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"

namespace cudatap::render {
namespace {

using run_file::BufferUse;

Cell state_after(const BufferUse& use) {
  if (use.is_unfinished) return {"unknown: the launch never ended", Ink::yellow};
  return use.is_changed() ? Cell{to_hex(bytes_of(use.after.raw)), Ink::bold} : Cell{"unchanged"};
}

Row content_row(const run_file::Run& run, const diff::PlaceDescription& place,
                const BufferUse* use) {
  Row row = {{std::to_string(place.allocation)}, {place.name()}};
  if (use == nullptr || use->skipped != Skip::none) {
    const char* why = use == nullptr || use->skipped == Skip::failed ? "not hashed"
                      : use->skipped == Skip::no_tensor ? "not hashed: it points to no tensor"
                                                        : "not hashed: the device cannot read it";
    row.push_back({why, Ink::yellow});
    return row;
  }
  row.push_back({to_hex(bytes_of(use->before.raw))});
  row.push_back(state_after(*use));
  std::string remarks;
  const auto remark = [&remarks](const std::string& text) {
    remarks += (remarks.empty() ? "" : "; ") + text;
  };
  if (use->size != run.allocations[use->allocation].size) {
    remark(fmt::format("only {} from {:#x}", count_of(use->size, "byte"), use->offset));
  }
  if (use->after.holds_addresses()) remark("holds addresses");
  if (use->has_raced) remark("another stream worked on it meanwhile");
  if (!remarks.empty()) row.push_back({remarks, Ink::faint});
  return row;
}

}  // namespace

void add_content_table(const types::TypedRun& typed, const run_file::Launch& launch, Page& page) {
  const run_file::Run& run = typed.run();
  if (!run.contents || launch.result.value_or(0) != 0) return;
  std::vector<diff::BufferPointer> pointers;
  diff::find_buffer_pointers(typed, launch, pointers);
  if (pointers.empty()) return;
  std::vector<Row> rows = {{{"allocation", Ink::bold},
                            {"through", Ink::bold},
                            {"hash before", Ink::bold},
                            {"hash after", Ink::bold}}};
  std::set<std::pair<run::Id, const BufferUse*>> shown;
  for (const diff::BufferPointer& pointer : pointers) {
    const BufferUse* use =
        find_use(run.contents->of_launch(launch.n), pointer.allocation, pointer.offset);
    if (!shown.emplace(pointer.allocation, use).second) continue;
    rows.push_back(content_row(run, diff::describe_place(typed, launch, pointer.place), use));
  }
  page.line();
  page.table(rows);
}

void add_content_json(const run_file::Run& run, const run_file::Launch& launch,
                      nlohmann::ordered_json& json) {
  if (!run.contents) return;
  nlohmann::ordered_json& buffers = json["buffers"] = nlohmann::ordered_json::array();
  for (const BufferUse& use : run.contents->of_launch(launch.n)) {
    nlohmann::ordered_json& buffer = buffers.emplace_back();
    buffer["allocation"] = use.allocation;
    if (use.skipped != Skip::none) {
      buffer["skipped"] = name_of(use.skipped);
      continue;
    }
    buffer["offset"] = use.offset;
    buffer["size"] = use.size;
    buffer["before"] = to_hex(bytes_of(use.before.raw));
    if (use.is_unfinished) continue;
    buffer["after"] = to_hex(bytes_of(use.after.raw));
    buffer["changed"] = use.is_changed();
    if (use.after.holds_addresses()) buffer["holds_addresses"] = true;
    if (use.has_raced) buffer["raced"] = true;
  }
}

}  // namespace cudatap::render
