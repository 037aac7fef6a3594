#include "cmd/collect/progress_tables.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "common/base/error.h"

namespace cudatap {
namespace {

// From "P.progress.C".
std::optional<ProgressTable> table_named(std::string_view name) {
  ProgressTable table;
  const auto first = std::from_chars(name.begin(), name.end(), table.process);
  std::string_view rest(first.ptr, name.end());
  if (first.ec != std::errc() || !rest.starts_with(crashes::kProgressInfix)) return std::nullopt;
  rest.remove_prefix(std::string_view(crashes::kProgressInfix).size());
  if (std::from_chars(rest.begin(), rest.end(), table.context).ec != std::errc())
    return std::nullopt;
  return table;
}

void read_table(const crashes::Progress& progress, ProgressTable& table) {
  table.pid = progress.pid;
  table.is_frozen = progress.is_frozen != 0;
  table.has_ended = progress.has_ended != 0;
  table.refusal = progress.refusal;
  table.was_frozen_late = progress.was_frozen_late != 0;
  if (table.refusal != 0 || table.was_frozen_late) return;
  for (crashes::Lane lane : progress.lanes) {
    if (table.is_frozen) lane.finished = lane.frozen;
    table.pulse += lane.finished;
    if (lane.finished < lane.queued) table.busy.push_back(lane);
  }
}

bool is_orphaned(const ProgressTable& table) {
  const auto is_gone = [](int code) { return code == ENOENT || code == ESRCH; };
  const std::string line_end = table.path.substr(table.path.rfind('/')) + '\n';
  // A main thread that has exited shows no mappings, while the others may go on.
  std::error_code error;
  std::filesystem::directory_iterator task("/proc/" + std::to_string(table.pid) + "/task", error);
  for (; !error && task != end(task); task.increment(error)) {
    try {
      const std::string maps = read_file(task->path() / "maps");
      if (!maps.empty()) return maps.find(line_end) == std::string::npos;
    } catch (const SystemError& failure) {
      if (!is_gone(failure.code())) return false;
    }
  }
  return !error || is_gone(error.value());
}

}  // namespace

std::vector<ProgressTable> progress_tables(const std::string& recording) {
  std::vector<ProgressTable> tables;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(recording + kRingFolder, absent)) {
    std::optional<ProgressTable> table = table_named(entry.path().filename().string());
    if (!table) continue;
    try {
      table->path = entry.path().string();
      const Mapping file(table->path);
      if (file.size() != sizeof(crashes::Progress)) continue;
      read_table(*reinterpret_cast<const crashes::Progress*>(file.data()), *table);
      tables.push_back(std::move(*table));
    } catch (const SystemError&) {
      // The library has given that context up.
    }
  }
  std::ranges::sort(tables, {},
                    [](const auto& each) { return std::pair(each.process, each.context); });
  return tables;
}

void end_orphaned_tables(const std::string& recording) {
  for (const ProgressTable& table : progress_tables(recording)) {
    if (!is_orphaned(table)) continue;
    try {
      File(table.path, O_WRONLY)
          .write_at(offsetof(crashes::Progress, has_ended), bytes_of(uint32_t{1}));
    } catch (const SystemError&) {
      // As above.
    }
  }
}

}  // namespace cudatap
