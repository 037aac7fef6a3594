// Saves the memory that a launch can reach, before it and after it.
#pragma once

#include "cmd/blobs/blobs.h"
#include "cmd/capturing/memory_reader.h"

namespace cudatap::capturing {

// Where the blobs of a run go.
struct Store {
  Store(const std::string& path, uint64_t largest) : folder(path), writer(path), cap(largest) {}

  // Throws Error once the blobs have passed the cap, or the disk is nearly full.
  void check_room() const;

  const std::string folder;
  blobs::Writer writer;
  const uint64_t cap;
};

struct Roots {
  Bytes params;
  // The addresses of the variables that the kernel can use, and of the module's others.
  std::vector<uint64_t> used;
  std::vector<uint64_t> unused;
  // Any mapping of the process may be of a multicast object, which must not be read.
  bool has_multicast = false;
};

// These fill in `saved`. They throw Error, with the reason why it cannot be done.
void save_inputs(const LiveMemory& memory, const Roots& roots, MemoryReader& reader, Store& store,
                 run::SavedLaunch& saved);
void save_outputs(MemoryReader& reader, Store& store, run::SavedLaunch& saved);

}  // namespace cudatap::capturing
