// Which threads wrote an element, and which of them gave it the value that it ends up with.
#pragma once

#include "cmd/divergence/evidence.h"
#include "cmd/traces/access.h"

namespace cudatap::divergence {

// Up to 8 bytes of memory, and what they hold in one build.
struct Content {
  // The byte that a store must cover. It lies within the element.
  Spot spot;
  uint64_t address = 0;
  Number value;

  // Whether the step leaves that value, in those of its bytes that it writes.
  bool is_written_by(const traces::Access& access, const traces::Trace& trace,
                     const traces::Step& step) const;
};

// The access, if the step writes that byte. A generic address of shared memory is cut to its
// offset.
std::optional<traces::Access> write_to(const Spot& spot, const traces::Code& code,
                                       const traces::Trace& trace, const traces::Step& step);

struct Writer {
  Store store;
  // Which of its thread's writes to the spot it is.
  size_t ordinal = 0;
};

struct Writers {
  Writers(const traces::Code& code, const traces::Log& log, const Content& content);

  // Each thread's writes, in order.
  std::map<traces::Thread, std::vector<Writer>> all;
  // Those that leave the content's value.
  std::vector<Writer> fitting;
  bool has_atomics = false;
};

// Those whose difference explains the element's. With atomics, that is the first thread whose
// operands differ. One is empty where that build does not write the element, and both where no
// writer can be named.
Both<std::optional<Writer>> choose_writers(const Both<Writers>& writers);

}  // namespace cudatap::divergence
