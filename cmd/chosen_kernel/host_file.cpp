#include "cmd/chosen_kernel/host_file.h"

#include <gelf.h>

#include <algorithm>
#include <memory>
#include <set>

#include "common/base/checked_reader.h"
#include "common/cubin/fatbin_format.h"

namespace cudatap {
namespace {

constexpr std::string_view kContainers = ".nv_fatbin";
constexpr std::string_view kUnlinkedContainers = "__nv_relfatbin";
constexpr std::string_view kWrappers = ".nvFatBinSegment";

using HostElf = std::unique_ptr<Elf, decltype(&elf_end)>;

HostElf begin_host_elf(const File& file, Elf* archive) {
  elf_version(EV_CURRENT);
  return {elf_begin(file.fd(), ELF_C_READ_MMAP, archive), elf_end};
}

// Of a truncated file, the part that is there.
Bytes part_of(Bytes content, uint64_t offset, uint64_t size) {
  content = content.subspan(std::min<uint64_t>(offset, content.size()));
  return content.first(std::min<uint64_t>(size, content.size()));
}

struct NamedSection {
  std::string_view name;
  GElf_Shdr header;
  Bytes bytes;
};

// `content` is the whole file, also for a member of an archive.
std::vector<NamedSection> named_sections(Elf* elf, Bytes content) {
  std::vector<NamedSection> sections;
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return sections;
  const Bytes object = part_of(content, elf_getbase(elf), content.size());
  for (Elf_Scn* next = elf_nextscn(elf, nullptr); next != nullptr; next = elf_nextscn(elf, next)) {
    GElf_Shdr header;
    if (gelf_getshdr(next, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
    if (const char* name = elf_strptr(elf, names, header.sh_name)) {
      sections.push_back({name, header, part_of(object, header.sh_offset, header.sh_size)});
    }
  }
  return sections;
}

bool is_object_file(Elf* elf) {
  GElf_Ehdr header;
  return gelf_getehdr(elf, &header) != nullptr && header.e_type == ET_REL;
}

// With -rdc, an object's code is in __nv_relfatbin. The device link puts its result in .nv_fatbin,
// and the program then has both.
void add_sections(Elf* elf, const std::string& member, Bytes content,
                  std::vector<FatbinSection>& found) {
  const std::vector<NamedSection> sections = named_sections(elf, content);
  const bool wants_unlinked =
      is_object_file(elf) || std::ranges::count(sections, kContainers, &NamedSection::name) == 0;
  for (const NamedSection& section : sections) {
    if (section.name == kContainers || (wants_unlinked && section.name == kUnlinkedContainers)) {
      found.push_back({member, section.bytes});
    }
  }
}

// GNU ld writes the address in its place. Other linkers leave it to a relocation alone.
std::set<uint64_t> places_relocated_to(uint64_t address,
                                       const std::vector<NamedSection>& sections) {
  std::set<uint64_t> places;
  const auto table = std::ranges::find(sections, ".rela.dyn", &NamedSection::name);
  if (table == sections.end()) return places;
  for (CheckedReader reader(table->bytes, "the file"); reader.remaining() >= sizeof(Elf64_Rela);) {
    const auto relocation = reader.next<Elf64_Rela>();
    if (ELF64_R_SYM(relocation.r_info) == 0 &&
        static_cast<uint64_t>(relocation.r_addend) == address) {
      places.insert(relocation.r_offset);
    }
  }
  return places;
}

}  // namespace

std::vector<FatbinSection> fatbin_sections(const File& file, Bytes content) {
  std::vector<FatbinSection> sections;
  const HostElf whole = begin_host_elf(file, nullptr);
  if (elf_kind(whole.get()) != ELF_K_AR) {
    add_sections(whole.get(), "", content, sections);
    return sections;
  }
  int64_t last_offset = -1;
  while (const HostElf member = begin_host_elf(file, whole.get())) {
    // A member that claims a negative size would lead back to an earlier one.
    if (elf_getbase(member.get()) <= last_offset) break;
    last_offset = elf_getbase(member.get());
    const Elf_Arhdr* header = elf_getarhdr(member.get());
    if (header != nullptr) add_sections(member.get(), header->ar_name, content, sections);
    if (elf_next(member.get()) == ELF_C_NULL) break;
  }
  return sections;
}

std::optional<uint64_t> wrapper_of(const File& file, Bytes content, uint64_t container) {
  const HostElf elf = begin_host_elf(file, nullptr);
  const std::vector<NamedSection> sections = named_sections(elf.get(), content);
  const auto containers = std::ranges::find(sections, kContainers, &NamedSection::name);
  const auto wrappers = std::ranges::find(sections, kWrappers, &NamedSection::name);
  if (is_object_file(elf.get()) || containers == sections.end() || wrappers == sections.end()) {
    return std::nullopt;
  }
  const uint64_t address = containers->header.sh_addr + (container - containers->header.sh_offset);
  const std::set<uint64_t> relocated = places_relocated_to(address, sections);
  const CheckedReader reader(wrappers->bytes, "the file");
  for (size_t at = 0; at + sizeof(FatbinWrapper) <= reader.size(); at += alignof(FatbinWrapper)) {
    const size_t pointer = at + offsetof(FatbinWrapper, container);
    if (reader.at<uint32_t>(at) == FatbinWrapper::kMagic &&
        (reader.at<uint64_t>(pointer) == address ||
         relocated.contains(wrappers->header.sh_addr + pointer))) {
      return wrappers->header.sh_offset + at;
    }
  }
  return std::nullopt;
}

}  // namespace cudatap
