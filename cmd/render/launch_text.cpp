#include "cmd/render/launch_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cmd/render/brief.h"
#include "cmd/types/signature.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"

namespace cudatap::render {
namespace {

using run_file::Launch;
using types::Variable;

constexpr size_t kIndent = 2;
constexpr size_t kTypeWidth = 40;
constexpr size_t kRepeatsFolded = 4;

std::string entry_point(const Launch& launch) {
  static constexpr const char* kNames[] = {"cuLaunchKernel", "cuLaunchKernelEx",
                                           "cuLaunchCooperativeKernel", "cuLaunchGrid or its kin"};
  return fmt::format("{}{}", kNames[static_cast<size_t>(launch.api)],
                     launch.extra ? ", arguments packed in `extra`" : "");
}

void add_facts(const types::TypedRun& typed, const Launch& launch, Page& page) {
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
  add("grid", types::format_dimensions(launch.grid));
  add("block", types::format_dimensions(launch.block));
  add("shared", count_of(launch.shared, "byte"));
  for (size_t i = 0; i < details.attributes.size(); ++i) {
    add("attribute", fmt::format("{}: {}", types::attribute_name(details.attributes[i]),
                                 types::format_attribute(run, details, i)));
  }
  add("call", entry_point(launch));
  add("process", fmt::format("{} (pid {}, {})", process.id, process.pid, process.executable));
  add("thread", fmt::format("{} (tid {})", launch.thread, run.threads[launch.thread].tid));
  add("device", brief_device(run.context_of(launch)));
  add("context", std::to_string(stream.context));
  add("stream", fmt::format("{} ({})", stream.id, name_of(stream.kind)));
  add("time", brief_duration(launch.time) + " after the start");
  if (const run::Timing* timing = run.find_timing(launch.n))
    add("GPU time", brief_duration(*timing));
  add("result", types::format_result(launch.result), launch.result == 0 ? Ink::plain : Ink::red);
  page.table(rows, kIndent);
}

// The variable's own row, and under it one for each piece if it has several.
void add_value(const run_file::Run& run, const Variable& variable, const run_file::Bank& bank,
               Row heading, std::vector<Row>& rows) {
  const std::vector<types::Piece> pieces = types::pieces_of(variable, bank);
  const size_t columns = heading.size();
  heading.push_back({pieces.size() == 1 ? format_piece(run, variable, bank, pieces[0]) : ""});
  rows.push_back(std::move(heading));
  const auto bytes_of_piece = [&](size_t k) {
    return as_text(variable.bytes_in(bank).subspan(pieces[k].at, pieces[k].size));
  };
  for (size_t i = 0; pieces.size() > 1 && i < pieces.size();) {
    size_t repeats = 1;
    while (i + repeats < pieces.size() && bytes_of_piece(i + repeats) == bytes_of_piece(i))
      ++repeats;
    if (repeats < kRepeatsFolded) repeats = 1;
    Row cells(columns + 1);
    cells[1] = {fmt::format("  +{:#x}", pieces[i].at), Ink::faint};
    cells.back().text = format_piece(run, variable, bank, pieces[i]);
    if (repeats > 1) cells.back().text += fmt::format(", {} times", grouped(repeats));
    rows.push_back(std::move(cells));
    i += repeats;
  }
}

Row heading_of(std::string name, const Variable& variable) {
  const bool untyped = variable.type.encoding == types::Encoding::opaque;
  std::string type = clipped(variable.type.name, kTypeWidth);
  if (untyped) type = type.empty() ? "untyped" : type + ", untyped";
  return {{std::move(name)},
          {fmt::format("{:#x}", variable.offset)},
          {std::to_string(variable.size)},
          {std::move(type)}};
}

Row column_names(const char* first) {
  return {{first, Ink::bold},
          {"offset", Ink::bold},
          {"size", Ink::bold},
          {"type", Ink::bold},
          {"value", Ink::bold}};
}

void add_arguments(const types::TypedRun& typed, const Launch& launch, Page& page) {
  const run_file::Run& run = typed.run();
  const std::vector<Variable>& arguments = typed.arguments(launch.kernel);
  if (!run.kernels[launch.kernel].params) {
    return page.line("arguments: unknown; the driver did not tell the parameters", Ink::yellow);
  }
  if (arguments.empty()) return page.line("arguments: none");
  std::vector<Row> rows = {column_names("argument")};
  for (size_t i = 0; i < arguments.size(); ++i) {
    Row heading = heading_of(std::to_string(i), arguments[i]);
    const run_file::LaunchDetails& details = run.details[launch.details];
    const uint32_t supplied = details.supplied_of(arguments[i].offset, arguments[i].size);
    if (details.is_unreadable(i)) {
      heading.push_back({"unreadable: its slot was null, unmapped or past the buffer", Ink::red});
      rows.push_back(std::move(heading));
    } else if (supplied < arguments[i].size) {
      heading.push_back(
          {fmt::format("cut short by a buffer of {}: {}", count_of(*details.supplied, "byte"),
                       to_hex(arguments[i].bytes_in(launch.params()).first(supplied))),
           Ink::red});
      rows.push_back(std::move(heading));
    } else {
      add_value(run, arguments[i], launch.params(), std::move(heading), rows);
    }
  }
  page.table(rows);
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
  std::vector<Row> rows = {column_names("constant")};
  for (const Variable& symbol : typed.constants(run.module_of(launch).id)) {
    add_value(run, symbol, run.constant_banks[launch.constants], heading_of(symbol.name, symbol),
              rows);
  }
  page.table(rows);
}

void add_allocations(const types::TypedRun& typed, const Launch& launch, Page& page) {
  const run_file::Run& run = typed.run();
  std::set<run::Id> ids;
  const auto collect = [&ids](const std::vector<Variable>& variables, const run_file::Bank& bank) {
    for (const Variable& variable : variables) {
      for (const run_file::Pointer& pointer : variable.pointers_in(bank))
        ids.insert(pointer.allocation);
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
    if (!allocation.name.empty()) kind += ' ' + types::readable_name(allocation.name);
    if (allocation.pitch) kind += fmt::format(", pitch {}", *allocation.pitch);
    rows.push_back({{std::to_string(id)},
                    {fmt::format("{:#x}", allocation.address)},
                    {grouped(allocation.size)},
                    {std::move(kind)}});
  }
  page.line();
  page.table(rows);
}

}  // namespace

void add_launch(const types::TypedRun& typed, const Launch& launch, Page& page) {
  page.line(fmt::format("launch {} of {}", launch.n, grouped(typed.run().launches_seen())),
            Ink::bold);
  add_facts(typed, launch, page);
  page.line();
  add_arguments(typed, launch, page);
  page.line();
  add_constants(typed, launch, page);
  add_allocations(typed, launch, page);
}

}  // namespace cudatap::render
