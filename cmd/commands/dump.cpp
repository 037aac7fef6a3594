#include "cmd/commands/dump.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "cmd/commands/signatures.h"
#include "cmd/fault_memory/saved_memory.h"
#include "cmd/faults/unfinished.h"
#include "cmd/render/memory/memory_view.h"
#include "cmd/run_file/printable.h"
#include "cmd/run_file/reader.h"
#include "cmd/run_file/selection.h"
#include "cmd/wording/counts.h"

namespace cudatap {
namespace {

using fault_memory::Elements;
using fault_memory::Target;

const run::CoreDump& dump_for(const run_file::Run& run, const Target& target) {
  const run::CoreDump* dump = run_file::core_dump_of(run, target.process);
  if (dump == nullptr) throw Error(run.path + " has no memory of that process, which had no fault");
  if (run.allocations[target.allocation].time > dump->time.value_or(UINT64_MAX))
    throw Error(target.name + " is in memory that was allocated only after the fault");
  return *dump;
}

void check_has_memory(const run_file::Run& run) {
  if (!run.header.options.crash)
    throw Error(run.path + " has no memory from a fault: record with --crash");
  if (!run.faults || run.faults->dumps.empty())
    throw Error(run.path + " has no memory: the GPU had no fault that left a core dump");
}

// The memory is as of the fault, whichever launch leads to it.
void warn_of_launch(const run_file::Run& run, const run_file::Launch& launch,
                    const Target& target) {
  for (const faults::StreamState& state :
       faults::unfinished_in(run, target.process).value_or(std::vector<faults::StreamState>())) {
    if (std::ranges::count(state.first, &launch) != 0) return;
    if (std::ranges::count(state.behind, &launch) != 0)
      return log::warning(fmt::format("launch {} had not begun at the fault", launch.n));
  }
  if (run.first_launch_after_free[target.allocation] != UINT64_MAX) {
    log::warning(fmt::format(
        "launch {} was over, and allocation {} has been freed since: it may hold other data",
        launch.n, target.allocation));
  }
}

void write_file(const std::string& path, const std::string& header,
                const std::vector<Bytes>& parts) {
  // It may be a pipe.
  const File file(path == "-" ? "/dev/stdout" : path,
                  O_WRONLY | (path == "-" ? O_APPEND : O_CREAT | O_TRUNC));
  const auto put = [&](Bytes bytes) {
    while (!bytes.empty()) {
      const ssize_t written = write(file.fd(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw SystemError("cannot write " + path);
      bytes = bytes.subspan(std::max<ssize_t>(written, 0));
    }
  };
  put(as_bytes(header));
  for (const Bytes part : parts) put(part);
}

// To whole elements. Returns the bytes that are left.
uint64_t trim(std::vector<Bytes>& parts, uint64_t element_size) {
  uint64_t size = 0;
  for (const Bytes part : parts) size += part.size();
  for (uint64_t spare = size % element_size; spare != 0;) {
    const uint64_t cut = std::min<uint64_t>(spare, parts.back().size());
    parts.back() = parts.back().first(parts.back().size() - cut);
    if (parts.back().empty()) parts.pop_back();
    spare -= cut;
    size -= cut;
  }
  return size;
}

std::string why_missing(const run::CoreDump& dump) {
  if (dump.left_out != 0)
    return fmt::format("--max-dump had no room for {} bytes of the program's memory; raise it",
                       grouped(dump.left_out));
  return "the driver did not copy it at the fault, or its file is damaged";
}

}  // namespace

int dump_command(const DumpArguments& arguments) {
  if (arguments.argument.has_value() == arguments.symbol.has_value() ||
      (arguments.argument && !arguments.launch)) {
    throw Error("dump needs --launch N and --arg K, or else --symbol NAME");
  }
  std::error_code absent;
  if (arguments.output && std::filesystem::equivalent(*arguments.output, arguments.run, absent)) {
    throw Error("-o would overwrite the run");
  }
  declarations::Signatures signatures(arguments.signatures);
  const run_file::Run run = run_file::read_run(arguments.run);
  check_has_memory(run);
  const types::TypedRun typed(run, &signatures);
  const run_file::Launch* launch =
      arguments.launch
          ? run_file::Selection(std::nullopt, arguments.launch).launches_of(run).front()
          : nullptr;
  Target target = arguments.symbol
                      ? fault_memory::symbol_target(typed, launch, *arguments.symbol)
                      : fault_memory::argument_target(typed, *launch, *arguments.argument);
  target.name = run_file::printable(target.name);
  const run::CoreDump& dump = dump_for(run, target);
  if (arguments.argument) warn_of_launch(run, *launch, target);

  const std::optional<Elements> known = arguments.type
                                            ? fault_memory::elements_named(*arguments.type)
                                            : fault_memory::elements_of(target.element);
  const Elements elements = known.value_or(fault_memory::elements_named("uint8"));
  const bool is_npy = arguments.output && arguments.output->ends_with(".npy");
  const bool is_raw = arguments.output && !is_npy && !arguments.count && arguments.skip == 0;
  const uint64_t unit = is_raw ? 1 : elements.size();
  const uint64_t there = target.size / unit;
  if (arguments.skip >= there)
    throw Error(fmt::format("{} has only {} up to the end of its allocation", target.name,
                            count_of(there, "element")));
  const uint64_t wanted = std::min(arguments.count.value_or(there), there - arguments.skip) * unit;
  const uint64_t address = target.address + arguments.skip * unit;

  fault_memory::SavedMemory memory(
      std::filesystem::weakly_canonical(arguments.run, absent).string() + ".d", dump);
  std::vector<Bytes> parts = memory.read(address, wanted);
  const uint64_t size = trim(parts, unit);
  for (const std::string& problem : memory.problems()) log::warning(run_file::printable(problem));
  if (size == 0 && wanted != 0)
    throw Error(fmt::format("the run has nothing of {}: {}", target.name, why_missing(dump)));

  if (arguments.output) {
    write_file(*arguments.output, is_npy ? fault_memory::npy_header(elements, size / unit) : "",
               parts);
    if (is_npy && !known)
      log::warning("the type is not known, so the file has bytes; --type names one");
    if (is_npy && numpy_lacks(elements))
      log::warning("NumPy has no such type, so the file has its bits as integers");
    log::info(fmt::format("wrote {} of {} to {}", count_of(size, "byte"), target.name,
                          *arguments.output));
  } else {
    const render::MemoryView view{target, known, arguments.skip, address, size, parts};
    arguments.json ? render::print_memory_json(view)
                   : render::print_memory(view, arguments.count.has_value());
  }
  if (size < wanted)
    log::warning(fmt::format("the last {} of {} bytes are missing: {}", grouped(wanted - size),
                             grouped(wanted), why_missing(dump)));
  if (memory.has_read_damaged())
    log::warning("these bytes come from a damaged file, and may be wrong");
  return size < wanted || memory.has_read_damaged() ? 1 : 0;
}

}  // namespace cudatap
