#include "cmd/render/launch_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cmd/declarations/mangled.h"
#include "cmd/render/brief.h"
#include "cmd/render/content_view.h"
#include "cmd/render/graph_view.h"
#include "cmd/render/site_view.h"
#include "cmd/render/variable_rows.h"
#include "cmd/run_file/sites.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using run_file::Launch;
using types::Variable;

constexpr size_t kIndent = 2;

std::string entry_point(const Launch& launch) {
  static constexpr const char* kNames[] = {"cuLaunchKernel", "cuLaunchKernelEx",
                                           "cuLaunchCooperativeKernel", "cuLaunchGrid or its kin"};
  return fmt::format("{}{}", kNames[static_cast<size_t>(launch.api)],
                     launch.extra ? ", arguments packed in `extra`" : "");
}

// Of the rows from `first` on, only the first few and the pointers stay.
void shorten(std::vector<Row>& rows, size_t first) {
  constexpr size_t kRowsKept = 12;
  if (rows.size() - first <= 2 * kRowsKept) return;
  const auto is_no_pointer = [](const Row& row) {
    return !row.back().text.starts_with("allocation");
  };
  const auto end = std::remove_if(rows.begin() + static_cast<ptrdiff_t>(first + kRowsKept),
                                  rows.end(), is_no_pointer);
  const auto left_out = static_cast<uint64_t>(rows.end() - end);
  rows.erase(end, rows.end());
  if (left_out != 0)
    rows.push_back(
        {{}, {}, {}, {count_of(left_out, "more row") + "; cudatap show has all", Ink::faint}});
}

void add_allocations(const types::TypedRun& typed, const Launch& launch, Page& page) {
  const run_file::Run& run = typed.run();
  std::set<run::Id> ids;
  const auto collect = [&ids](const std::vector<Variable>& variables, const run_file::Bank& bank) {
    for (const Variable& variable : variables) {
      variable.for_each_pointer(
          bank, [&ids](const run_file::Pointer& pointer) { ids.insert(pointer.allocation); });
    }
  };
  collect(typed.arguments(launch.kernel), launch.params());
  if (run.constant_use(launch) == ConstantUse::read) {
    collect(typed.constants(run.module_of(launch).id), run.constant_banks[launch.constants]);
  }
  if (ids.empty()) return;
  std::vector<Row> rows = {{{"allocation", Ink::bold},
                            {"address", Ink::bold},
                            {"bytes", Ink::bold},
                            {"kind", Ink::bold}}};
  for (const run::Id id : ids) {
    const run::Allocation& allocation = run.allocations[id];
    std::string kind(name_of(allocation.kind));
    if (!allocation.name.empty()) kind += ' ' + declarations::readable_name(allocation.name);
    if (allocation.pitch) kind += fmt::format(", pitch {}", *allocation.pitch);
    rows.push_back({{std::to_string(id)},
                    {fmt::format("{:#x}", allocation.address)},
                    {grouped(allocation.size)},
                    {std::move(kind)}});
    std::string site = run_file::called_from(run, allocation.site.value_or(run_file::kNoId));
    if (site.empty()) continue;
    rows.back().push_back({std::move(site)});
    if (rows.front().size() < rows.back().size()) rows.front().push_back({"made at", Ink::bold});
  }
  page.line();
  page.table(std::move(rows));
}

}  // namespace

void add_launch_facts(const types::TypedRun& typed, const Launch& launch, Page& page) {
  const run_file::Run& run = typed.run();
  const run::Kernel& kernel = run.kernels[launch.kernel];
  const run::Process& process = run.processes[run.process_of(launch)];
  const run::Stream& stream = run.streams[launch.stream];
  const run_file::LaunchDetails& details = run.details[launch.details];
  std::vector<Row> rows;
  const auto add = [&rows](const char* label, std::string value, Ink ink = Ink::plain) {
    rows.push_back({{label, Ink::faint}, {std::move(value), ink}});
  };
  add("kernel", typed.kernel_name(kernel.id));
  if (kernel.name != typed.kernel_name(kernel.id)) add("mangled", kernel.name);
  add("code", kernel.code.empty()
                  ? "not seen"
                  : fmt::format("{} ({})", kernel.code, name_of(run.module_of(launch).source)));
  if (const std::string sources = types::sources_of(typed, kernel.id); !sources.empty()) {
    add("types", sources);
  }
  add("grid", types::format_dimensions(launch.grid));
  add("block", types::format_dimensions(launch.block));
  add("shared", count_of(launch.shared, "byte"));
  for (size_t i = 0; i < details.attributes.size(); ++i) {
    add("attribute", fmt::format("{}: {}", types::attribute_name(details.attributes[i]),
                                 types::format_attribute(run, details, i)));
  }
  if (launch.node == run_file::kNoId) add("call", entry_point(launch));
  add_graph_facts(run, launch, rows);
  add_site_facts(run, launch, rows);
  add("process", fmt::format("{} (pid {}, {})", process.id, process.pid, process.executable));
  add("thread", fmt::format("{} (tid {})", launch.thread, run.threads[launch.thread].tid));
  add("device", brief_device(run.context_of(launch)));
  add("context", std::to_string(stream.context));
  add("stream", fmt::format("{} ({})", stream.id, name_of(stream.kind)));
  add("time", brief_duration(launch.time) + " after the start");
  if (const run::Timing* timing = run.find_timing(launch.n))
    add("GPU time", brief_duration(*timing));
  add("result", types::format_result(launch.result), launch.result == 0 ? Ink::plain : Ink::red);
  page.table(std::move(rows), kIndent);
}

void add_arguments(const types::TypedRun& typed, const Launch& launch, bool is_brief, Page& page) {
  const run_file::Run& run = typed.run();
  const std::vector<Variable>& arguments = typed.arguments(launch.kernel);
  if (!run.kernels[launch.kernel].params) {
    return page.line("arguments: unknown; the driver did not tell the parameters", Ink::yellow);
  }
  if (arguments.empty()) return page.line("arguments: none");
  std::vector<Row> rows = {variable_columns("argument")};
  const run_file::Bank bank = launch.params();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Variable& argument = arguments[i];
    const size_t first = rows.size();
    add_variable({run, argument, &bank}, argument_label(i, argument), run::kParameterBank,
                 types::why_missing(run, launch, i, argument, 0, argument.size), rows);
    if (is_brief) shorten(rows, first);
  }
  page.table(std::move(rows));
}

void add_constants(const types::TypedRun& typed, const Launch& launch, Page& page) {
  const run_file::Run& run = typed.run();
  switch (run.constant_use(launch)) {
    case ConstantUse::none:
      return page.line("constants: none in the kernel's module");
    case ConstantUse::unread:
      return page.line("constants: not read; the kernel's code cannot reach its module's");
    case ConstantUse::unknown:
      return page.line("constants: unknown; " + run.why_constants_unknown(launch), Ink::yellow);
    case ConstantUse::read:
      break;
  }
  std::vector<Row> rows = {variable_columns("constant")};
  for (const Variable& symbol : typed.constants(run.module_of(launch).id)) {
    add_variable({run, symbol, &run.constant_banks[launch.constants]}, symbol.name,
                 run::kConstantBank, "", rows);
  }
  page.table(std::move(rows));
}

void add_notes(const std::vector<std::string>& remarks, Page& page) {
  for (const std::string& remark : remarks) page.line("note: " + remark, Ink::yellow);
}

void add_buffers_and_notes(const types::TypedRun& typed, const Launch& launch, Page& page) {
  add_allocations(typed, launch, page);
  add_content_table(typed, launch, page);
  const std::vector<std::string> remarks = typed.remarks(launch.kernel);
  if (!remarks.empty()) page.line();
  add_notes(remarks, page);
}

void add_brief_values(const types::TypedRun& typed, const Launch& launch, Page& page) {
  add_arguments(typed, launch, true, page);
  page.line();
  add_constants(typed, launch, page);
  add_allocations(typed, launch, page);
}

void add_launch(const types::TypedRun& typed, const Launch& launch, Page& page) {
  page.line(fmt::format("launch {} of {}", launch.n, grouped(typed.run().launches_seen())),
            Ink::bold);
  add_launch_facts(typed, launch, page);
  page.line();
  add_arguments(typed, launch, false, page);
  page.line();
  add_constants(typed, launch, page);
  add_buffers_and_notes(typed, launch, page);
}

}  // namespace cudatap::render
