#include "cmd/cubin_edit/tying.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/base/checked_reader.h"
#include "common/base/mangled_name.h"
#include "common/cubin/find_section.h"
#include "common/cubin/symbol_names.h"

namespace cudatap::cubin_edit {
namespace {

// cuobjdump prints these as R_CUDA_64, R_CUDA_G64, R_CUDA_ABS32_LO_32 and R_CUDA_ABS32_HI_32. The
// last two fill the immediate of an instruction.
constexpr uint32_t kAddress = 2;
constexpr uint32_t kGenericAddress = 4;
constexpr uint32_t kLowHalf = 56;
constexpr uint32_t kHighHalf = 57;
constexpr uint64_t kImmediateOffset = 4;

constexpr uint8_t kManagedMark = 4;
// For each variable, its address and its name.
constexpr std::string_view kTiesSection = ".cudatap.ties";

std::string spelled(const Symbol& symbol) {
  return demangle(std::string(symbol.name));
}

bool is_global(const CubinElf& elf, const Symbol& symbol) {
  return space_of(elf.section(symbol.section)) == Space::global;
}

bool is_half(const Relocation& relocation) {
  return relocation.type == kLowHalf || relocation.type == kHighHalf;
}

bool can_apply(const Relocation& relocation) {
  return is_half(relocation) || relocation.type == kAddress || relocation.type == kGenericAddress;
}

template <class T>
void add_at(Draft::Part& part, uint64_t offset, T value, bool to_what_is_there) {
  const T there = CheckedReader(part.bytes(), "a section of the cubin").at<T>(offset);
  const T sum = value + (to_what_is_there ? there : 0);
  std::memcpy(part.edit().data() + offset, &sum, sizeof sum);
}

void write_address(Draft::Part& part, const Draft::Fixup& fixup, uint64_t address) {
  address += fixup.addend;
  if (!is_half(fixup)) return add_at(part, fixup.offset, address, fixup.addend_in_place);
  // The compiler gives a half that has an addend a RELA entry.
  add_at(part, fixup.offset + kImmediateOffset,
         static_cast<uint32_t>(fixup.type == kHighHalf ? address >> 32 : address), false);
}

// One byte stays, which all of its variables share.
void shrink(Draft& draft, uint32_t section) {
  Draft::Part& part = draft.parts[section];
  part.header.sh_size = 1;
  if (stores_bytes(part.header.sh_type)) part.changed.emplace(1);
  draft.relocations.erase(section);
  for (Draft::Name& symbol : draft.symbols) {
    if (symbol.section != section) continue;
    symbol.entry.st_value = 0;
    symbol.entry.st_size = std::min<uint64_t>(symbol.entry.st_size, 1);
    symbol.entry.st_other &= static_cast<uint8_t>(~kManagedMark);
  }
}

// Not by a call, and not as a place to return to.
bool takes_function_address(const CubinElf& elf, uint32_t section, const Relocation& relocation) {
  const Symbol& symbol = elf.symbol(relocation.symbol);
  return symbol.is_function() && symbol.section != 0 && can_apply(relocation) &&
         !is_return_address(elf, section, relocation);
}

// The functions whose addresses the kernel gets from its own code, and so from the copy.
std::set<uint32_t> functions_taken_in_code(const CubinElf& elf, const Reach& reach) {
  std::set<uint32_t> taken;
  for (const Routine& routine : reach.routines) {
    for (const Relocation& relocation : routine.relocations) {
      if (takes_function_address(elf, routine.section, relocation)) taken.insert(relocation.symbol);
    }
  }
  return taken;
}

// Adds the code sections that these name in their relocations, and so on.
std::set<uint32_t> with_named_code(const CubinElf& elf, std::vector<uint32_t> sections) {
  std::set<uint32_t> seen;
  while (!sections.empty()) {
    const uint32_t section = sections.back();
    sections.pop_back();
    if (!elf.section(section).is_code() || !seen.insert(section).second) continue;
    for (const Relocation& relocation : elf.relocations(section)) {
      sections.push_back(elf.symbol(relocation.symbol).section);
    }
  }
  return seen;
}

// Two addresses of one function would not compare equal.
void check_function_addresses(const CubinElf& elf, const Reach& reach) {
  const std::set<uint32_t> taken = functions_taken_in_code(elf, reach);
  if (taken.empty()) return;
  const std::set<uint32_t> own = with_named_code(elf, {reach.routines.front().section});
  for (uint32_t section = 0; section < elf.sections().size(); ++section) {
    if ((elf.section(section).flags & SHF_ALLOC) == 0 || own.contains(section)) continue;
    for (const Relocation& relocation : elf.relocations(section)) {
      if (taken.contains(relocation.symbol) && takes_function_address(elf, section, relocation)) {
        throw Error(fmt::format(
            "it takes the address of {}, which would differ from the one that the rest of its "
            "module has",
            spelled(elf.symbol(relocation.symbol))));
      }
    }
  }
}

void check_symbol(const Symbol& symbol) {
  if (symbol.is_texture() || symbol.is_surface()) {
    throw Error(fmt::format("it uses the {} reference {}, which is bound in its own module only",
                            symbol.is_texture() ? "texture" : "surface", spelled(symbol)));
  }
  if (is_device_runtime_call(symbol.name)) {
    throw Error(
        "it calls the device runtime, as to launch kernels, which knows its own module only");
  }
}

}  // namespace

bool is_return_address(const CubinElf& elf, uint32_t section, const Relocation& relocation) {
  return is_half(relocation) && relocation.addend != 0 &&
         elf.symbol(relocation.symbol).section == section;
}

void check_copy_can_stand_in(const Cubin& cubin, const Reach& reach) {
  const CubinElf& elf = cubin.elf();
  if (!elf.is_linked()) throw Error("its cubin is not linked");
  for (const uint32_t symbol : reach.symbols) check_symbol(elf.symbol(symbol));
  // The handles of references stand behind the parameters.
  for (const uint32_t bank : elf.attached_to(reach.routines.front().section)) {
    for (const Relocation& use : elf.relocations(bank)) check_symbol(elf.symbol(use.symbol));
  }
  check_function_addresses(elf, reach);
}

void check_addresses(const Cubin& cubin, const Reach& reach, const Addresses& addresses) {
  const CubinElf& elf = cubin.elf();
  const auto check = [&](const Relocation& relocation) {
    const Symbol& symbol = elf.symbol(relocation.symbol);
    // What the compiler makes is never written, so the copy's own will do.
    if (!is_global(elf, symbol) || is_compiler_made(symbol.name)) return;
    if (!addresses.contains(std::string(symbol.name))) {
      throw Error(
          fmt::format("the driver does not tell where its variable {} is", spelled(symbol)));
    }
    if (!can_apply(relocation)) {
      throw Error(fmt::format("it refers to {} by a relocation of the unknown type {}",
                              spelled(symbol), relocation.type));
    }
  };
  for (const Routine& routine : reach.routines) {
    std::ranges::for_each(routine.relocations, check);
    std::ranges::for_each(routine.literal_relocations, check);
  }
  for (const Relocation& slot : cubin.address_slots(0, UINT32_MAX)) {
    if (reach.indexes_address_bank || std::ranges::count(reach.symbols, slot.symbol) != 0) {
      check(slot);
    }
  }
}

std::map<uint32_t, std::string> code_to_leave_alone(const Cubin& cubin, const Reach& reach) {
  const CubinElf& elf = cubin.elf();
  std::vector<uint32_t> taken;
  for (const uint32_t function : functions_taken_in_code(elf, reach)) {
    taken.push_back(elf.symbol(function).section);
  }
  const std::set<uint32_t> exposed = with_named_code(elf, taken);
  const std::set<uint32_t> called = with_named_code(elf, {reach.routines.front().section});
  std::map<uint32_t, std::string> reasons;
  for (const Routine& routine : reach.routines) {
    if (exposed.contains(routine.section)) {
      reasons[routine.section] = "other kernels could call its function through a pointer";
    } else if (!called.contains(routine.section)) {
      reasons[routine.section] = "its function is called through a pointer to the original code";
    }
  }
  return reasons;
}

void tie_to_original(Draft& draft, const Cubin& cubin, const Addresses& addresses) {
  const CubinElf& elf = cubin.elf();
  for (auto& [section, fixups] : draft.relocations) {
    Draft::Part& part = draft.parts[section];
    if (part.removed) continue;
    std::erase_if(fixups, [&](const Draft::Fixup& fixup) {
      const Symbol& symbol = elf.symbol(fixup.symbol);
      if (!is_global(elf, symbol)) return false;
      const auto known = addresses.find(std::string(symbol.name));
      if (known == addresses.end() || !can_apply(fixup)) return false;
      write_address(part, fixup, known->second);
      return true;
    });
  }
}

void shrink_unused_variables(Draft& draft, const Cubin& cubin) {
  const CubinElf& elf = cubin.elf();
  std::set<uint32_t> still_used;
  for (const auto& [section, fixups] : draft.relocations) {
    const Draft::Part& part = draft.parts[section];
    if (part.removed || (part.header.sh_flags & SHF_ALLOC) == 0) continue;
    for (const Draft::Fixup& fixup : fixups) still_used.insert(elf.symbol(fixup.symbol).section);
  }
  for (uint32_t section = 0; section < elf.sections().size(); ++section) {
    if (space_of(elf.section(section)) == Space::global && !still_used.contains(section)) {
      shrink(draft, section);
    }
  }
}

void note_ties(Draft& draft, const Addresses& addresses) {
  Draft::Part part{.header = {.sh_type = SHT_PROGBITS, .sh_offset = UINT64_MAX, .sh_addralign = 1},
                   .name = kTiesSection};
  ByteBuffer& content = part.edit();
  for (const auto& [name, address] : addresses) {
    append(content, address);
    for (const char letter : name + '\0') append(content, letter);
  }
  draft.parts.push_back(std::move(part));
}

Addresses noted_ties(Bytes cubin) {
  Addresses addresses;
  const CubinElf elf(cubin);
  const std::optional<uint32_t> section = find_section(elf, kTiesSection);
  if (!section) return addresses;
  for (CheckedReader reader(elf.section(*section).bytes, "the ties of a cubin");
       reader.remaining() != 0;) {
    const auto address = reader.next<uint64_t>();
    addresses.emplace(reader.next_string(), address);
  }
  return addresses;
}

}  // namespace cudatap::cubin_edit
