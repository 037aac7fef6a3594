#include "interposer/driver/redirected_import.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include "interposer/driver/loader_walks.h"

namespace cudatap {
namespace {

// It gets what an entry holds, and gives what it is to hold.
using Exchange = std::function<void*(void*)>;

class ImportTable {
 public:
  explicit ImportTable(const dl_phdr_info& object) : base_(object.dlpi_addr) {
    for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (segment.p_type == PT_DYNAMIC) dynamic_ = at<const Elf64_Dyn>(segment.p_vaddr);
      if (segment.p_type != PT_GNU_RELRO) continue;
      read_only_from_ = page_of(base_ + segment.p_vaddr);
      read_only_before_ = page_of(base_ + segment.p_vaddr + segment.p_memsz);
    }
  }

  void change(std::string_view name, const Exchange& exchange) const {
    const auto* symbols = at<const Elf64_Sym>(value_of(DT_SYMTAB));
    const auto* names = at<const char>(value_of(DT_STRTAB));
    for (const auto& [start, size] :
         {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
      for (const Elf64_Rela& entry :
           std::span(at<const Elf64_Rela>(value_of(start)), value_of(size) / sizeof(Elf64_Rela))) {
        const auto type = ELF64_R_TYPE(entry.r_info);
        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
            names + symbols[ELF64_R_SYM(entry.r_info)].st_name == name) {
          change_entry(base_ + entry.r_offset, exchange);
        }
      }
    }
  }

 private:
  static uintptr_t page_of(uintptr_t address) { return address - address % getpagesize(); }

  // The loader has added the base to the addresses in the dynamic section, if that is writable.
  template <class Object>
  Object* at(uintptr_t address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<Object*>(address < base_ ? base_ + address : address);
  }

  uintptr_t value_of(int tag) const {
    for (const Elf64_Dyn* each = dynamic_; each != nullptr && each->d_tag != DT_NULL; ++each) {
      if (each->d_tag == tag) return each->d_un.d_val;
    }
    return 0;
  }

  void change_entry(uintptr_t address, const Exchange& exchange) const {
    const uintptr_t page = page_of(address);
    const bool is_read_only = page >= read_only_from_ && page < read_only_before_;
    if (is_read_only && mprotect(at<void>(page), 1, PROT_READ | PROT_WRITE) != 0) return;
    const std::atomic_ref entry(*at<void*>(address));
    entry = exchange(entry);
    if (is_read_only) mprotect(at<void>(page), 1, PROT_READ);
  }

  uintptr_t base_;
  const Elf64_Dyn* dynamic_ = nullptr;
  uintptr_t read_only_from_ = 0;
  uintptr_t read_only_before_ = 0;
};

// The walk keeps the library from being unloaded meanwhile.
void change_import(std::string_view library, std::string_view name, const Exchange& exchange) {
  auto visit = [&](const dl_phdr_info& object) {
    const std::string_view path = object.dlpi_name;
    if (!path.substr(path.rfind('/') + 1).starts_with(library)) return 0;
    ImportTable(object).change(name, exchange);
    return 1;
  };
  walk_objects([](dl_phdr_info* object, size_t,
                  void* closure) { return (*static_cast<decltype(visit)*>(closure))(*object); },
               &visit);
}

}  // namespace

RedirectedImport::RedirectedImport(std::string_view library, std::string_view name,
                                   void* replacement)
    : library_(library), name_(name) {
  change_import(library, name, [&](void* original) {
    originals_.push_back(original);
    return replacement;
  });
}

RedirectedImport::~RedirectedImport() {
  auto original = originals_.begin();
  change_import(library_, name_,
                [&](void* held) { return original != originals_.end() ? *original++ : held; });
}

}  // namespace cudatap
