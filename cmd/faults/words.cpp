#include "cmd/faults/words.h"

#include <fmt/core.h>

#include "cmd/declarations/mangled.h"
#include "cmd/input/kept_file.h"
#include "cmd/run_file/beside.h"
#include "cmd/wording/counts.h"
#include "cmd/wording/quoting.h"
#include "common/base/error.h"

namespace cudatap::faults {
namespace {

std::string how_to_open_core(const std::string& path, uint64_t size) {
  const std::optional<File> file = input::open_kept(path);
  if (!file) return path + " is missing";
  if (file->size() == size) return "cuda-gdb -ex " + quoted_for_shell("target cudacore " + path);
  return fmt::format("{} is damaged: it has {} of {} bytes", path, grouped(file->size()),
                     grouped(size));
}

}  // namespace

std::string index_text(const run::Dimensions& index) {
  return fmt::format("{},{},{}", index[0], index[1], index[2]);
}

std::vector<int64_t> index_data(const run::Dimensions& index) {
  return {index.begin(), index.end()};
}

std::string place_text(const run::CodePlace& place) {
  if (!place.offset) return "code that the dump does not name";
  std::string text;
  for (const run::DeviceLine& line : place.source) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : " < ",
                        line.file.substr(line.file.rfind('/') + 1), line.line);
  }
  if (!text.empty()) text += "  ";
  if (!place.function.empty()) {
    // A copy that stands behind a kernel is named $KERNEL$NAME.
    const std::string name =
        declarations::readable_name(place.function.substr(place.function.rfind('$') + 1));
    text.append(declarations::function_name(name)).append(" ");
  }
  text += fmt::format("{:#06x}", *place.offset);
  return place.instruction.empty() ? text : text + "  " + place.instruction;
}

std::optional<findings::SourceLine> line_of(const run::CodePlace& place) {
  if (place.source.empty()) return std::nullopt;
  return findings::SourceLine{place.source[0].file, place.source[0].line};
}

std::string numbers_text(const Launches& launches) {
  constexpr size_t kListed = 8;
  std::string text;
  for (size_t i = 0; i < std::min(launches.size(), kListed); ++i) {
    text += (i == 0                     ? ""
             : i + 1 == launches.size() ? " and "
                                        : ", ") +
            std::to_string(launches[i]->n);
  }
  return launches.size() > kListed ? text + " and " + grouped(launches.size() - kListed) + " more"
                                   : text;
}

void name_launch(const Launches& candidates, findings::Finding& finding) {
  if (candidates.size() == 1) finding.launch = candidates[0]->n;
  if (candidates.size() > 1) name_candidates(candidates, finding);
}

void name_candidates(const Launches& candidates, findings::Finding& finding) {
  std::vector<int64_t> numbers;
  for (const run_file::Launch* launch : candidates)
    numbers.push_back(static_cast<int64_t>(launch->n));
  finding.data.emplace_back("candidates", std::move(numbers));
  if (std::ranges::count(candidates, candidates[0]->kernel, &run_file::Launch::kernel) ==
      std::ssize(candidates)) {
    finding.kernel = candidates[0]->kernel;
  }
}

void add_dump_evidence(const run_file::Run& run, const run::CoreDump& dump,
                       findings::Finding& finding) {
  if (!dump.core) return;
  try {
    const std::string path =
        run_file::folder_beside_run(run.file) + '/' + dump.core->hash + run::kCoreFileSuffix;
    finding.data.emplace_back("core_dump", path);
    finding.evidence.push_back({"core dump", how_to_open_core(path, dump.core->size)});
  } catch (const Error& obstacle) {
    finding.evidence.push_back({"core dump", obstacle.what()});
  }
  if (dump.left_out == 0) return;
  finding.evidence.push_back(
      {"left out", grouped(dump.left_out) + " bytes of memory, for which --max-dump had no room"});
  finding.data.emplace_back("left_out", static_cast<int64_t>(dump.left_out));
}

}  // namespace cudatap::faults
