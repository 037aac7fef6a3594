#include "common/core_dump/core_dump.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "common/base/checked_reader.h"

namespace cudatap::core_dump {
namespace {

enum class Type : uint32_t {
  managed_memory = SHT_LOUSER + 1,
  global_memory = SHT_LOUSER + 2,
  registers = SHT_LOUSER + 5,
  cubin = SHT_LOUSER + 6,
  relocated_cubin = SHT_LOUSER + 7,
  backtrace = SHT_LOUSER + 8,
  multiprocessors = SHT_LOUSER + 11,
  grids = SHT_LOUSER + 12,
  blocks = SHT_LOUSER + 13,
  warps = SHT_LOUSER + 14,
  lanes = SHT_LOUSER + 15,
  modules = SHT_LOUSER + 16,
  predicates = SHT_LOUSER + 17,
  parameters = SHT_LOUSER + 18,
  uniform_registers = SHT_LOUSER + 19,
  uniform_predicates = SHT_LOUSER + 20,
  banks = SHT_LOUSER + 21,
};

// The tables' entries, as far as they are used. Newer drivers add fields at their ends.

struct MultiprocessorEntry {
  uint64_t number;
  uint32_t exception, has_error_pc;
  uint64_t error_pc;
};

struct GridEntry {
  uint64_t id, context, function, entry, module, parent, parameter_base;
  uint32_t type, origin, status, registers;
  std::array<uint32_t, 3> grid, block;
};

struct BlockEntry {
  uint64_t grid;
  std::array<uint32_t, 3> index;
};

struct WarpEntry {
  uint64_t error_pc;
  uint32_t number, valid_lanes, active_lanes, is_broken, has_error_pc;
  std::array<uint32_t, 3> unused;
  uint32_t shared_size;
};

struct LaneEntry {
  uint64_t pc, offset;
  uint32_t number;
  std::array<uint32_t, 3> thread;
  uint32_t exception;
};

struct FrameEntry {
  uint64_t offset, return_address;
};

// A section belongs to entry `sh_info` of the table in section `sh_link`, which comes before it.
class Reader {
 public:
  Reader(Bytes file, Dump& dump) : file_(file, "the core dump"), dump_(dump) {}

  void read(Dump::Parts parts) {
    read_table();
    first_.assign(sections_.size(), kNone);
    uint64_t unreadable = 0;
    // Sections that overlap could else make the work grow with the square of the size.
    uint64_t room = file_.size();
    for (uint32_t index = 0; index < sections_.size(); ++index) {
      const Elf64_Shdr& section = sections_[index];
      if (section.sh_type < SHT_LOUSER) continue;
      try {
        const Bytes bytes = file_.slice(section.sh_offset, section.sh_size);
        if (bytes.size() > room) throw Error("its sections overlap");
        room -= bytes.size();
        add_memory(section, bytes);
        if (parts == Dump::Parts::all) add_state(index, bytes);
      } catch (const Error&) {
        ++unreadable;
      }
    }
    if (unreadable != 0) {
      dump_.problems.push_back("it is damaged: " + std::to_string(unreadable) + " of its " +
                               std::to_string(sections_.size()) + " sections cannot be read");
    }
  }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  void read_table() {
    if (file_.size() < sizeof(Elf64_Ehdr)) throw Error("it is cut off before its header ends");
    const auto header = file_.at<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_CORE ||
        header.e_machine != EM_CUDA || header.e_shentsize != sizeof(Elf64_Shdr)) {
      throw Error("it does not start as a GPU core dump does");
    }
    if (header.e_shoff > file_.size() - sizeof(Elf64_Shdr)) {
      throw Error("it is cut off after " + std::to_string(file_.size()) + " of over " +
                  std::to_string(header.e_shoff) + " bytes, before the table of its sections");
    }
    // A count that does not fit 16 bits is in the first section header.
    const uint64_t count =
        header.e_shnum != 0 ? header.e_shnum : file_.at<Elf64_Shdr>(header.e_shoff).sh_size;
    const uint64_t whole = (file_.size() - header.e_shoff) / sizeof(Elf64_Shdr);
    if (whole < count) {
      dump_.problems.push_back("it is cut off: the last " + std::to_string(count - whole) +
                               " of its " + std::to_string(count) + " sections are missing");
    }
    sections_.resize(std::min(count, whole));
    for (size_t i = 0; i < sections_.size(); ++i) {
      sections_[i] = file_.at<Elf64_Shdr>(header.e_shoff + i * sizeof(Elf64_Shdr));
    }
  }

  // Fields that an older driver lacks are zero.
  template <class Entry>
  std::vector<Entry> entries(const Elf64_Shdr& section) const {
    if (section.sh_entsize < sizeof(uint64_t)) throw Error("a table has no size of entry");
    const Bytes bytes = file_.slice(section.sh_offset, section.sh_size);
    std::vector<Entry> all(bytes.size() / section.sh_entsize);
    for (size_t i = 0; i < all.size(); ++i) {
      std::memcpy(static_cast<void*>(&all[i]), bytes.data() + i * section.sh_entsize,
                  std::min<size_t>(sizeof(Entry), section.sh_entsize));
    }
    return all;
  }

  // The index, among the things that tables of that type made, of what `section` belongs to.
  size_t owner(const Elf64_Shdr& section, Type type) const {
    if (section.sh_link >= sections_.size() || first_[section.sh_link] == kNone) {
      throw Error("a section belongs to no table");
    }
    const Elf64_Shdr& table = sections_[section.sh_link];
    if (Type{table.sh_type} != type || section.sh_info >= table.sh_size / table.sh_entsize) {
      throw Error("a section belongs to no entry");
    }
    return first_[section.sh_link] + section.sh_info;
  }

  Lane& lane_of(const Elf64_Shdr& section) {
    const auto [warp, lane] = lanes_[owner(section, Type::lanes)];
    return dump_.warps[warp].lanes[lane];
  }

  void add_memory(const Elf64_Shdr& section, Bytes bytes) {
    const Type type{section.sh_type};
    if (type == Type::global_memory || type == Type::managed_memory) {
      dump_.memory.push_back({section.sh_addr, bytes});
    } else if (type == Type::multiprocessors) {
      for (const auto& entry : entries<MultiprocessorEntry>(section)) {
        if (entry.exception == 0) continue;
        dump_.exceptions.push_back({entry.exception});
        if (entry.has_error_pc != 0) dump_.exceptions.back().pc = entry.error_pc;
      }
    }
  }

  template <class Entry, class Made, class Make>
  void add_table(uint32_t index, std::vector<Made>& made, const Make& make) {
    const size_t first = made.size();
    for (const Entry& entry : entries<Entry>(sections_[index])) made.push_back(make(entry));
    first_[index] = first;
  }

  void add_state(uint32_t index, Bytes bytes) {
    const Elf64_Shdr& section = sections_[index];
    switch (Type{section.sh_type}) {
      case Type::modules:
        return add_table<uint64_t>(index, modules_, [](uint64_t handle) { return handle; });
      case Type::cubin:
        dump_.modules[modules_[owner(section, Type::modules)]].cubin = bytes;
        return;
      case Type::relocated_cubin:
        dump_.modules[modules_[owner(section, Type::modules)]].relocated_cubin = bytes;
        return;
      case Type::grids:
        return add_table<GridEntry>(index, dump_.grids, [&](const GridEntry& entry) {
          return Grid{.id = entry.id,
                      .device = section.sh_info,
                      .entry = entry.entry,
                      .grid = entry.grid,
                      .block = entry.block,
                      .parameter_base = entry.parameter_base,
                      .module = dump_.modules[entry.module]};
        });
      case Type::parameters:
        dump_.grids[owner(section, Type::grids)].parameters = bytes;
        return;
      case Type::banks:
        dump_.grids[owner(section, Type::grids)].banks = entries<Bank>(section);
        return;
      case Type::multiprocessors:
        return add_table<uint64_t>(index, devices_, [&](uint64_t) { return section.sh_info; });
      default:
        return add_thread_state(index, bytes);
    }
  }

  void add_thread_state(uint32_t index, Bytes bytes) {
    const Elf64_Shdr& section = sections_[index];
    switch (Type{section.sh_type}) {
      case Type::blocks: {
        const uint32_t device = devices_[owner(section, Type::multiprocessors)];
        return add_table<BlockEntry>(index, blocks_, [&](const BlockEntry& entry) {
          return Warp{.grid = entry.grid, .device = device, .block = entry.index};
        });
      }
      case Type::warps: {
        const Warp& block = blocks_[owner(section, Type::blocks)];
        return add_table<WarpEntry>(index, dump_.warps, [&](const WarpEntry& entry) {
          Warp warp = block;
          if (entry.has_error_pc != 0) warp.error_pc = entry.error_pc;
          warp.active_lanes = entry.active_lanes;
          warp.has_trapped = entry.is_broken != 0;
          if (section.sh_entsize >= sizeof entry) warp.shared_size = entry.shared_size;
          return warp;
        });
      }
      case Type::uniform_registers:
        dump_.warps[owner(section, Type::warps)].uniform_registers = bytes;
        return;
      case Type::uniform_predicates:
        dump_.warps[owner(section, Type::warps)].uniform_predicates = bytes;
        return;
      case Type::lanes: {
        const size_t warp = owner(section, Type::warps);
        return add_table<LaneEntry>(index, lanes_, [&](const LaneEntry& entry) {
          std::vector<Lane>& lanes = dump_.warps[warp].lanes;
          const bool is_active = (dump_.warps[warp].active_lanes >> entry.number % 32 & 1) != 0;
          lanes.push_back({entry.pc, entry.thread, entry.exception, is_active});
          return std::pair(warp, lanes.size() - 1);
        });
      }
      case Type::registers:
        lane_of(section).registers = bytes;
        return;
      case Type::predicates:
        lane_of(section).predicates = bytes;
        return;
      case Type::backtrace:
        for (const FrameEntry& frame : entries<FrameEntry>(section)) {
          lane_of(section).return_addresses.push_back(frame.return_address);
        }
        return;
      default:
        return;
    }
  }

  CheckedReader file_;
  Dump& dump_;
  std::vector<Elf64_Shdr> sections_;
  // By section: the index of the first thing that its table made.
  std::vector<size_t> first_;
  std::vector<uint64_t> modules_;
  // By multiprocessor.
  std::vector<uint32_t> devices_;
  // What a block's warps have in common.
  std::vector<Warp> blocks_;
  std::vector<std::pair<size_t, size_t>> lanes_;
};

}  // namespace

Dump::Dump(Bytes file, Parts parts) {
  try {
    Reader(file, *this).read(parts);
  } catch (const Error& damage) {
    problems.emplace_back(damage.what());
  }
  std::ranges::sort(memory, {}, &Memory::address);
}

Bytes memory_at(const std::vector<Memory>& pieces, uint64_t address) {
  const auto after = std::ranges::upper_bound(pieces, address, {}, &Memory::address);
  if (after == pieces.begin()) return {};
  const Memory& piece = *std::prev(after);
  const uint64_t offset = address - piece.address;
  return offset < piece.bytes.size() ? piece.bytes.subspan(offset) : Bytes();
}

}  // namespace cudatap::core_dump
