#include "common/cubin/cubin.h"

#include <algorithm>

#include "common/base/checked_reader.h"
#include "common/cubin/nv_info.h"

namespace cudatap {
namespace {

template <class Map, class Key>
std::optional<uint32_t> find_in(const Map& map, const Key& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

// Names match from their start, since sm_100 and later repeat each as .nv.merc.NAME.
Space space_of(const Section& section) {
  if (section.name.starts_with(".nv.constant3")) return Space::constant;
  if (section.name.starts_with(".nv.global")) return Space::global;
  return Space::other;
}

Cubin::Cubin(Bytes file) : elf_(file) {
  index_sections();
  index_symbols();
}

void Cubin::index_sections() {
  Bytes module_info;
  Bytes call_graph;
  size_t relocation_count = 0;
  for (uint32_t index = 0; index < elf_.sections().size(); ++index) {
    const Section& section = elf_.section(index);
    if (section.name == ".nv.info") module_info = section.bytes;
    if (section.name == ".nv.callgraph") call_graph = section.bytes;
    if (section.name == ".nv.constant4") address_bank_ = index;
    if (index == address_bank_ || space_of(section) != Space::other) {
      relocation_count += (data_relocations_[index] = elf_.relocations(index)).size();
      if (relocation_count > elf_.file_size() / kAddressSize) {
        throw Error("the cubin is damaged: its relocation tables overlap");
      }
    }
  }
  register_counts_ = register_counts(module_info);
  call_graph_ = read_call_graph(call_graph);
}

void Cubin::index_symbols() {
  size_t address_count = 0;
  for (uint32_t index = 0; index < elf_.symbols().size(); ++index) {
    const Symbol& symbol = elf_.symbol(index);
    if (symbol.is_kernel() && kernels_by_name_.emplace(symbol.name, index).second) {
      kernels_.push_back(index);
    }
    if (!symbol.is_variable() || symbol.size == 0) continue;
    const Section& section = elf_.section(symbol.section);
    const Space space = space_of(section);
    if (space == Space::other) continue;
    const uint64_t room =
        space == Space::constant ? std::min(section.size, kBankSize) : section.size;
    if (symbol.value > room || symbol.size > room - symbol.value) {
      throw Error("the cubin is damaged: " + std::string(symbol.name) +
                  " lies outside its section");
    }
    address_count += addresses_in(symbol).size();
    if (address_count > elf_.file_size())
      throw Error("the cubin is damaged: its variables overlap");
    variables_by_name_.emplace(symbol.name, index);
    (space == Space::constant ? constants_ : globals_).push_back(index);
  }
  std::ranges::stable_sort(constants_, {},
                           [this](uint32_t index) { return elf_.symbol(index).value; });
}

std::optional<uint32_t> Cubin::find_kernel(std::string_view name) const {
  return find_in(kernels_by_name_, name);
}

std::optional<uint32_t> Cubin::find_variable(std::string_view name) const {
  return find_in(variables_by_name_, name);
}

std::optional<uint32_t> Cubin::constant_at(uint32_t bank_offset) const {
  const auto after = std::ranges::upper_bound(
      constants_, bank_offset, {}, [this](uint32_t index) { return elf_.symbol(index).value; });
  if (after == constants_.begin()) return std::nullopt;
  const Symbol& variable = elf_.symbol(*(after - 1));
  if (bank_offset - variable.value >= variable.size) return std::nullopt;
  return *(after - 1);
}

Bytes Cubin::function_info(uint32_t code_section) const {
  for (const uint32_t index : elf_.attached_to(code_section)) {
    if (elf_.section(index).name.starts_with(".nv.info.")) return elf_.section(index).bytes;
  }
  return {};
}

std::optional<uint32_t> Cubin::literal_bank(uint32_t code_section) const {
  for (const uint32_t index : elf_.attached_to(code_section)) {
    if (elf_.section(index).name.starts_with(".nv.constant2.")) return index;
  }
  return std::nullopt;
}

Bytes Cubin::initial_bytes(const Symbol& variable) const {
  const Bytes bytes = elf_.section(variable.section).bytes;
  if (bytes.empty()) return {};
  return CheckedReader(bytes, "the cubin's data").slice(variable.value, variable.size);
}

std::span<const Relocation> Cubin::addresses_in(const Symbol& variable) const {
  if (!variable.is_variable()) return addresses_in(variable.section, 0, UINT64_MAX);
  return addresses_in(variable.section, variable.value, variable.size);
}

std::span<const Relocation> Cubin::address_slots(uint64_t offset, uint64_t size) const {
  // Code may read the two halves of a slot apart.
  return addresses_in(address_bank_, offset - offset % kAddressSize, size + offset % kAddressSize);
}

std::span<const Relocation> Cubin::addresses_in(uint32_t section, uint64_t offset,
                                                uint64_t size) const {
  const auto found = data_relocations_.find(section);
  if (found == data_relocations_.end()) return {};
  const std::vector<Relocation>& all = found->second;
  const auto first = std::ranges::lower_bound(all, offset, {}, &Relocation::offset);
  const auto last = std::partition_point(
      first, all.end(), [&](const Relocation& entry) { return entry.offset - offset < size; });
  return {first, last};
}

std::optional<uint32_t> Cubin::register_count(uint32_t function) const {
  if (const auto count = find_in(register_counts_, function)) return count;
  // Up to sm_89, the top byte of a code section's sh_info holds it too.
  const uint32_t count = elf_.section(elf_.symbol(function).section).info >> 24;
  return count != 0 ? std::optional(count) : std::nullopt;
}

}  // namespace cudatap
