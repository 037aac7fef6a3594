#include "cmd/commands/dump.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "cmd/commands/report_files.h"
#include "cmd/commands/signatures.h"
#include "cmd/fault_memory/saved_memory.h"
#include "cmd/faults/unfinished.h"
#include "cmd/render/memory/memory_view.h"
#include "cmd/replay_plan/captured_memory.h"
#include "cmd/run_file/beside.h"
#include "cmd/run_file/saved_launches.h"
#include "cmd/run_file/selection.h"
#include "cmd/run_reader/reader.h"
#include "cmd/wording/counts.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

using fault_memory::Elements;
using fault_memory::Target;

const run::CoreDump& dump_for(const run_file::Run& run, const Target& target) {
  const run::CoreDump* dump = run_file::core_dump_of(run, target.process);
  if (dump == nullptr) throw Error(run.path + " has no memory of that process, which had no fault");
  if (run.allocations[target.allocation.value()].time > dump->time.value_or(UINT64_MAX))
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
  if (run.first_launch_after_free[target.allocation.value()] != UINT64_MAX) {
    log::warning(fmt::format(
        "launch {} was over, and allocation {} has been freed since: it may hold other data",
        launch.n, target.allocation.value()));
  }
}

// It may be a pipe.
class DumpFile {
 public:
  explicit DumpFile(const std::string& path)
      : file_(path == "-" ? "/dev/stdout" : path,
              O_WRONLY | (path == "-" ? O_APPEND : O_CREAT | O_TRUNC)) {}

  void put(Bytes bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = write(file_.fd(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw SystemError("cannot write " + file_.path());
      bytes = bytes.subspan(std::max<ssize_t>(written, 0));
    }
  }

 private:
  File file_;
};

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

// The elements that are asked for.
struct Wanted {
  Wanted(const DumpArguments& arguments, const Target& target)
      : known(arguments.type ? fault_memory::elements_named(*arguments.type)
                             : fault_memory::elements_of(target.element)),
        elements(known.value_or(fault_memory::elements_named("uint8"))),
        is_npy(arguments.output && arguments.output->ends_with(".npy")) {
    const bool is_raw = arguments.output && !is_npy && !arguments.count && arguments.skip == 0;
    unit = is_raw ? 1 : elements.size();
    const uint64_t there = target.size / unit;
    if (arguments.skip >= there)
      throw Error(fmt::format("{} has only {} up to the end of its allocation", target.name,
                              count_of(there, "element")));
    size = std::min(arguments.count.value_or(there), there - arguments.skip) * unit;
    address = target.address + arguments.skip * unit;
  }

  std::optional<Elements> known;
  Elements elements;
  bool is_npy;
  uint64_t unit = 1;
  uint64_t address = 0;
  uint64_t size = 0;
};

// `fill` puts `size` bytes.
void write_dump(const std::string& path, const Target& target, const Wanted& wanted, uint64_t size,
                const std::function<void(const DumpFile&)>& fill) {
  const DumpFile file(path);
  if (wanted.is_npy)
    file.put(as_bytes(fault_memory::npy_header(wanted.elements, size / wanted.unit)));
  fill(file);
  if (wanted.is_npy && !wanted.known)
    log::warning("the type is not known, so the file has bytes; --type names one");
  if (wanted.is_npy && numpy_lacks(wanted.elements))
    log::warning("NumPy has no such type, so the file has its bits as integers");
  log::info(fmt::format("wrote {} of {} to {}", count_of(size, "byte"), target.name, path));
}

void print_dump(const DumpArguments& arguments, const render::MemoryView& view) {
  arguments.json ? render::print_memory_json(view)
                 : render::print_memory(view, arguments.count.has_value());
}

// Returns the exit code.
int tell_missing(const Wanted& wanted, uint64_t size, const std::string& why) {
  if (size == wanted.size) return 0;
  log::warning(fmt::format("the last {} of {} bytes are missing: {}", grouped(wanted.size - size),
                           grouped(wanted.size), why));
  return 1;
}

int dump_at_fault(const DumpArguments& arguments, const types::TypedRun& typed,
                  const run_file::Launch* launch) {
  const run_file::Run& run = typed.run();
  Target target = arguments.symbol
                      ? fault_memory::symbol_target(typed, launch, *arguments.symbol)
                      : fault_memory::argument_target(typed, *launch, *arguments.argument);
  target.name = printable(target.name);
  const run::CoreDump& dump = dump_for(run, target);
  if (arguments.argument) warn_of_launch(run, *launch, target);
  const Wanted wanted(arguments, target);
  fault_memory::SavedMemory memory(run_file::folder_beside_run(arguments.run), dump);
  std::vector<Bytes> parts = memory.read(wanted.address, wanted.size);
  const uint64_t size = trim(parts, wanted.unit);
  for (const std::string& problem : memory.problems()) log::warning(printable(problem));
  if (size == 0 && wanted.size != 0)
    throw Error(fmt::format("the run has nothing of {}: {}", target.name, why_missing(dump)));

  if (arguments.output) {
    write_dump(*arguments.output, target, wanted, size, [&parts](const DumpFile& file) {
      for (const Bytes part : parts) file.put(part);
    });
  } else {
    print_dump(arguments,
               {target, "at the fault", wanted.known, arguments.skip, wanted.address, size, parts});
  }
  const int exit_code = tell_missing(wanted, size, why_missing(dump));
  if (!memory.has_read_damaged()) return exit_code;
  log::warning("these bytes come from a damaged file, and may be wrong");
  return 1;
}

int dump_captured(const DumpArguments& arguments, const types::TypedRun& typed,
                  const run_file::Launch& launch, replay::Moment moment) {
  // More than is printed without --count.
  constexpr uint64_t kGlance = 1 << 16;
  const run::SavedLaunch& saved = run_file::saved_of(typed.run(), launch);
  if (moment == replay::Moment::after && !saved.has_outputs()) {
    throw Error(
        fmt::format("the run has no memory from after launch {}: {}", launch.n,
                    saved.no_outputs.empty()
                        ? "it faulted. Try --when before, or record with --crash for --when fault"
                        : printable(saved.no_outputs)));
  }
  Target target = arguments.symbol
                      ? fault_memory::variable_target(typed, launch, saved, *arguments.symbol)
                      : fault_memory::argument_target(typed, launch, *arguments.argument, true);
  target.name = printable(target.name);
  const Wanted wanted(arguments, target);
  const uint64_t size =
      replay::saved_extent(saved, wanted.address, wanted.size) / wanted.unit * wanted.unit;
  if (size == 0 && wanted.size != 0) throw Error("the capture has nothing of " + target.name);
  const std::string folder = run_file::folder_beside_run(arguments.run);
  if (arguments.output) {
    // A damaged blob must show before the file is touched.
    replay::for_each_saved(saved, folder, moment, wanted.address, size, [](Bytes /*part*/) {});
    write_dump(*arguments.output, target, wanted, size, [&](const DumpFile& file) {
      replay::for_each_saved(saved, folder, moment, wanted.address, size,
                             [&file](Bytes part) { file.put(part); });
    });
  } else {
    const ByteBuffer bytes =
        replay::read_saved(saved, folder, moment, wanted.address,
                           arguments.json || arguments.count ? size : std::min(size, kGlance));
    print_dump(arguments, {target,
                           moment == replay::Moment::before ? "before it" : "after it",
                           wanted.known,
                           arguments.skip,
                           wanted.address,
                           size,
                           {bytes}});
  }
  return tell_missing(wanted, size,
                      "they were not mapped, or in no buffer that the launch points to");
}

}  // namespace

int dump_command(const DumpArguments& arguments) {
  if (arguments.argument.has_value() == arguments.symbol.has_value() ||
      (arguments.argument && !arguments.launch)) {
    throw Error("dump needs --launch N and --arg K, or else --symbol NAME");
  }
  if (arguments.output) check_output(*arguments.output, {arguments.run});
  declarations::Signatures signatures(arguments.signatures);
  const run_file::Run run = run_file::read_run(arguments.run);
  const run::Options& options = run.header.options;
  if (!arguments.when && options.capture && !options.crash) {
    throw Error("say which memory of a captured launch: --when before or --when after");
  }
  const bool is_of_fault = arguments.when.value_or("fault") == "fault";
  if (is_of_fault) check_has_memory(run);
  const types::TypedRun typed(run, &signatures);
  warn_of_idle_signatures(signatures, {&typed});
  const run_file::Launch* launch =
      arguments.launch
          ? run_file::Selection(std::nullopt, arguments.launch).launches_of(run).front()
          : nullptr;
  if (is_of_fault) return dump_at_fault(arguments, typed, launch);
  if (launch == nullptr) throw Error("--when " + *arguments.when + " needs --launch N");
  return dump_captured(arguments, typed, *launch,
                       arguments.when == "before" ? replay::Moment::before : replay::Moment::after);
}

}  // namespace cudatap
