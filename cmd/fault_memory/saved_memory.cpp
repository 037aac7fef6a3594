#include "cmd/fault_memory/saved_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/input/kept_file.h"
#include "cmd/wording/counts.h"
#include "common/base/checked_reader.h"
#include "common/base/hash.h"
#include "common/format/crashes.h"

namespace cudatap::fault_memory {
namespace {

// Several times the memory of any GPU.
constexpr uint64_t kLargestKeptMemory = uint64_t{1} << 40;

// Of a file that is cut off, it gives the part that is there.
std::vector<core_dump::Memory> stretches_in(Bytes file) {
  std::vector<core_dump::Memory> pieces;
  for (CheckedReader reader(file, "saved memory"); reader.remaining() > sizeof(crashes::Stretch);) {
    const auto head = reader.next<crashes::Stretch>();
    // Zeros, which a sparse file has any number of.
    if (head.address == 0 && head.size == 0) break;
    pieces.push_back(
        {head.address, reader.take(std::min<uint64_t>(head.size, reader.remaining()))});
  }
  std::ranges::sort(pieces, {}, &core_dump::Memory::address);
  return pieces;
}

}  // namespace

SavedMemory::SavedMemory(const std::string& folder, const run::CoreDump& record) {
  if (Source* saved =
          record.memory ? open(folder, *record.memory, run::kMemoryFileSuffix) : nullptr) {
    saved->pieces = stretches_in(saved->file.bytes());
  }
  if (Source* core = record.core ? open(folder, *record.core, run::kCoreFileSuffix) : nullptr) {
    core_dump::Dump dump(core->file.bytes(), core_dump::Dump::Parts::memory);
    core->pieces = std::move(dump.memory);
    for (const std::string& problem : dump.problems)
      problems_.push_back("the core dump cannot be read in full: " + problem);
  }
  sources_.sort(
      [](const Source& one, const Source& other) { return !one.is_damaged && other.is_damaged; });
}

SavedMemory::Source* SavedMemory::open(const std::string& folder, const run::KeptFile& kept,
                                       const char* suffix) {
  const std::string path = folder + '/' + kept.hash + suffix;
  std::optional<File> file;
  try {
    file = input::open_kept(path);
    if (!file) throw Error(path + " is missing");
    if (file->size() > kLargestKeptMemory) throw Error(path + " is past the limit of 1 TiB");
  } catch (const Error& obstacle) {
    problems_.emplace_back(obstacle.what());
    return nullptr;
  }
  Source& source = sources_.emplace_back(Source{input::map_whole(*file)});
  if (source.file.size() < kept.size) {
    problems_.push_back(fmt::format("{} is cut off after {} of {} bytes", path,
                                    grouped(source.file.size()), grouped(kept.size)));
  } else if (source.file.size() > kept.size || hash_of(source.file.bytes()).hex() != kept.hash) {
    problems_.push_back(path + " has changed since it was written");
    source.is_damaged = true;
  }
  return &source;
}

std::vector<Bytes> SavedMemory::read(uint64_t address, uint64_t size) {
  std::vector<Bytes> parts;
  for (auto source = sources_.begin(); size != 0 && source != sources_.end();) {
    const Bytes rest = core_dump::memory_at(source->pieces, address);
    if (rest.empty()) {
      ++source;
      continue;
    }
    parts.push_back(rest.first(std::min<uint64_t>(rest.size(), size)));
    address += parts.back().size();
    size -= parts.back().size();
    has_read_damaged_ |= source->is_damaged;
    source = sources_.begin();
  }
  return parts;
}

}  // namespace cudatap::fault_memory
