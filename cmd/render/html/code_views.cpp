#include "cmd/render/html/code_views.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cmd/render/banks/bank_text.h"
#include "cmd/render/launch_text.h"
#include "cmd/render/sass/sass_text.h"
#include "cmd/run_file/beside.h"
#include "cmd/wording/quoting.h"
#include "common/base/error.h"

namespace cudatap::render::html {
namespace {

// A map goes through all allocations, and through all of a constant of which it shows a few rows.
// So many take as long as a row.
constexpr uint64_t kAllocationsInARow = 200;
constexpr uint64_t kBytesInARow = 4;

Piece add_reason(const Error& error, Store& store) {
  return store.add_text([&](Page& page) { page.lines(error.what(), Ink::yellow); });
}

}  // namespace

CodeViews::CodeViews(const ShownRun& shown, Store& store)
    : shown_(shown), run_(shown.typed.run()), store_(store), nothing_(store.add("[]")) {
  for (const run::Allocation& allocation : run_.allocations) {
    if (allocation.kind != AllocationKind::symbol) continue;
    variables_known_from_.push_back(run_.first_launch_after[allocation.id]);
  }
  std::ranges::sort(variables_known_from_);
}

void CodeViews::start_kernel(bool is_notable, uint64_t rows) {
  wants_sass_ = shown_.sass == SassFor::all || (shown_.sass == SassFor::notable && is_notable);
  rows_allowed_ = rows;
  rows_taken_ = 0;
  known_.clear();
}

CodeView CodeViews::add(const run_file::Launch& launch, const Hash& arguments) {
  const Hash key = key_of(launch, arguments);
  const auto found = known_.find(key);
  if (found == known_.end() && rows_taken_ > rows_allowed_ && !shown_.notable.contains(launch.n)) {
    constexpr std::string_view kWhy = "to keep the page of so many different launches small";
    return {add_left_out("bank", launch, kWhy), add_left_out("sass", launch, kWhy), nothing_,
            nothing_};
  }
  CodeView view = found != known_.end() ? found->second : known_[key] = make(launch);
  if (!wants_sass_) {
    view.sass_heading = add_left_out("sass", launch,
                                     shown_.sass == SassFor::none
                                         ? "by --no-sass"
                                         : "since no reported difference is in this kernel");
  }
  return view;
}

// All that a BankMap reads of a launch.
Hash CodeViews::key_of(const run_file::Launch& launch, const Hash& arguments) const {
  const bool may_be_measured = run_.measurements || run_.header.options.read_banks;
  const auto variables = std::ranges::upper_bound(variables_known_from_, launch.n);
  std::string key;
  const auto add = [&key](const auto&... parts) { (key.append(as_text(bytes_of(parts))), ...); };
  add(arguments, launch.grid, launch.block, launch.shared, launch.constants,
      launch.result.has_value(), launch.result.value_or(0), launch.node == run_file::kNoId,
      variables - variables_known_from_.begin(), may_be_measured ? launch.n : 0);
  return hash_of(as_bytes(key));
}

CodeView CodeViews::make(const run_file::Launch& launch) {
  CodeView view{nothing_, nothing_, nothing_, nothing_};
  const uint64_t rows_before = store_.rows_added();
  std::optional<banks::BankMap> map;
  try {
    map.emplace(shown_.typed, launch.kernel, &launch, nullptr);
  } catch (const Error& error) {
    view.banks = view.sass_heading = add_reason(error, store_);
  }
  const std::vector<std::string> remarks = map ? map->remarks() : std::vector<std::string>();
  if (map) {
    view.banks = store_.add_text([&](Page& page) {
      add_notes(remarks, page);
      add_bank_map(*map, page);
    });
  }
  rows_taken_ += store_.rows_added() - rows_before + run_.allocations.size() / kAllocationsInARow;
  if (run_.constant_use(launch) == ConstantUse::read) {
    rows_taken_ += run_.constant_banks[launch.constants].bytes.size() / kBytesInARow;
  }
  if (!wants_sass_) return view;

  const Listing& listing = listing_for(run_.kernels[launch.kernel], map ? &*map : nullptr);
  view.listing = listing.sheet;
  if (!listing.code || !map) return view;
  view.sass_heading = store_.add_text([&](Page& page) {
    add_notes(remarks, page);
    const std::string folder = run_file::folder_beside_run(run_.file);
    add_sass_origins(*map, fmt::format("{}/{}.cubin", folder, run_.module_of(launch).cubin),
                     listing.code->sources, page);
  });
  view.margins = add_margins(*listing.code, *map);
  return view;
}

const CodeViews::Listing& CodeViews::listing_for(const run::Kernel& kernel,
                                                 const banks::BankMap* map) {
  const run::Module& module = run_.modules[kernel.module];
  const auto [entry, is_new] = listings_.try_emplace({module.cubin, kernel.name});
  Listing& listing = entry->second;
  if (!is_new) return listing;
  try {
    const ByteBuffer cubin = run_file::read_kept_cubin(run_, run_.file, module);
    listing.code =
        sass::disassemble(cubin, kernel.name, run_.file, [map](const banks::Operand& operand) {
          return map != nullptr ? map->literal_word(operand) : std::nullopt;
        });
    listing.sheet = store_.add_text([&](Page& page) {
      for (const sass::Function& function : listing.code->functions) {
        add_sass_function(function, listing.code->sources, nullptr, page);
      }
    });
  } catch (const Error& error) {
    listing.sheet = add_reason(error, store_);
  }
  return listing;
}

Piece CodeViews::add_margins(const sass::Disassembly& code, const banks::BankMap& map) {
  nlohmann::json margins = nlohmann::json::array();
  size_t index = 0;
  for (const sass::Function& function : code.functions) {
    for (const sass::Instruction& instruction : function.instructions) {
      if (!instruction.reads.empty()) {
        margins.push_back({index, inked({sass_margin(instruction, map), Ink::green})});
      }
      ++index;
    }
  }
  rows_taken_ += margins.size();
  return store_.add(margins.dump());
}

Piece CodeViews::add_left_out(std::string_view verb, const run_file::Launch& launch,
                              std::string_view why) {
  return store_.add_text([&](Page& page) {
    page.line(fmt::format("left out {}. This prints it:", why), Ink::yellow);
    page.line(
        fmt::format("cudatap {} {} --launch {}", verb, quoted_where_needed(run_.file), launch.n));
  });
}

}  // namespace cudatap::render::html
