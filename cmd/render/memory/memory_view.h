// Memory by type, as text and as JSON, on standard output.
#pragma once

#include "cmd/fault_memory/elements.h"
#include "cmd/fault_memory/target.h"

namespace cudatap::render {

struct MemoryView {
  const fault_memory::Target& target;
  // "at the fault"
  const char* moment;
  // Empty where the type is not known. Then it has bytes.
  std::optional<fault_memory::Elements> elements;
  // The index and the address of its first element.
  uint64_t first;
  uint64_t address;
  // In bytes. It has only whole elements.
  uint64_t size;
  // They may end behind what is shown.
  std::vector<Bytes> parts;
};

// Unless `in_full`, it stops after some lines.
void print_memory(const MemoryView& view, bool in_full);
void print_memory_json(const MemoryView& view);

}  // namespace cudatap::render
