#include "interposer/sites/loaded_object.h"

#include <link.h>

#include <cerrno>
#include <span>

#include "interposer/driver/loader_walks.h"

namespace cudatap {

LoadedObject object_at(uintptr_t address) {
  struct Search {
    uintptr_t address;
    LoadedObject found;
    const char* name = "";
  } search{address};
  walk_objects(
      [](dl_phdr_info* object, size_t, void* closure) {
        Search& state = *static_cast<Search*>(closure);
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
          if (segment.p_type != PT_LOAD || state.address - start >= segment.p_memsz) continue;
          state.found = {start, start + segment.p_memsz, object->dlpi_addr};
          state.name = *object->dlpi_name != '\0' ? object->dlpi_name : program_invocation_name;
          return 1;
        }
        return 0;
      },
      &search);
  search.found.name = search.name;
  return search.found;
}

uint64_t count_of_unloads() {
  uint64_t count = 0;
  walk_objects(
      [](dl_phdr_info* object, size_t, void* closure) {
        *static_cast<uint64_t*>(closure) = object->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

}  // namespace cudatap
