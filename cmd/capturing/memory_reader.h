// Has the library copy pieces of its process's memory, and hands each to a worker.
#pragma once

#include <functional>

#include "cmd/blobs/workers.h"
#include "cmd/capturing/live_memory.h"
#include "common/base/file.h"
#include "common/format/saving_protocol.h"

namespace cudatap::capturing {

// What the copies go through. All processes share it, so it serves one launch at a time.
struct Staging {
  Staging();

  File file;
  Mapping memory;
  blobs::Workers workers;
};

class MemoryReader {
 public:
  // On any thread. The content is empty unless the reading is `done`.
  using Take = std::function<void(size_t index, saving_protocol::Reading reading, Bytes content)>;
  // With the bytes of each batch, once they are taken. It may throw.
  using Note = std::function<void(uint64_t size)>;

  MemoryReader(const Descriptor& socket, Staging& staging) : socket_(socket), staging_(staging) {}

  // The library copies one batch while the workers take the one before.
  void read(const std::vector<Region>& pieces, const Take& take, const Note& note);

 private:
  using Batch = std::vector<saving_protocol::Read>;

  Batch order(std::span<const Region> pieces, size_t half);
  ByteBuffer answer_to(const Batch& batch) const;

  const Descriptor& socket_;
  Staging& staging_;
  bool has_passed_memory_ = false;
};

}  // namespace cudatap::capturing
