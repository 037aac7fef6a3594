// A GPU core dump, and what is made of it without nvdisasm.
#include "common/core_dump/core_dump.h"

#include <cstdlib>

#include "cmd/post_mortem/post_mortem.h"
#include "common/core_dump/extent.h"
#include "targets.h"

namespace cudatap::fuzz {
namespace {

std::optional<uint64_t> extent_in_steps(Bytes input, size_t step) {
  core_dump::Extent extent;
  for (size_t at = 0; at < input.size(); at += step) {
    extent.add(input.subspan(at, std::min(step, input.size() - at)));
  }
  return extent.size();
}

}  // namespace

bool fuzz_core_dump(Bytes input) {
  setenv("CUDATAP_NVDISASM", "/dev/null", 1);
  require(extent_in_steps(input, 61) == extent_in_steps(input, input.size()),
          "the extent does not depend on how the bytes come");

  const core_dump::Dump dump(input, core_dump::Dump::Parts::memory);
  for (const core_dump::Memory& piece : dump.memory) {
    require(lies_in(input, core_dump::memory_at(dump.memory, piece.address + 1)),
            "memory lies in the dump");
  }
  run::CoreDump record;
  require(succeeds([&] { post_mortem::examine(input, record); }), "damage becomes a problem");
  return !record.grids.empty();
}

}  // namespace cudatap::fuzz
