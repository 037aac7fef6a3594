// Finds the executable or library that an address of this process is in.
#pragma once

#include <cstdint>
#include <string>

namespace cudatap {

struct LoadedObject {
  uintptr_t start = 0;
  uintptr_t end = 0;
  // What the loader added to the addresses that it was linked for.
  uintptr_t bias = 0;
  // As the loader has it.
  std::string name;

  bool holds(uintptr_t address) const { return address >= start && address < end; }
};

// The segment that holds `address`, or an empty one. Unlike dladdr, it does not wait for a library
// that is being loaded, whose constructors may be waiting for the caller.
LoadedObject object_at(uintptr_t address);

// How many libraries have been unloaded so far.
uint64_t count_of_unloads();

}  // namespace cudatap
