// Finds an nvdisasm that takes a cubin, and runs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cmd/sass/listing.h"
#include "common/base/bytes.h"

namespace cudatap::sass {

struct CodeRequest {
  Bytes cubin;
  unsigned sm = 0;
  // Symbol indices. Each stands for its whole section.
  std::vector<uint32_t> functions;
  // A listing that lacks this function counts as a failure.
  std::string kernel;
};

// Throws Error if there is none at all.
void require_nvdisasm();

// Tries each nvdisasm that there is. Throws Error with what each said, and which one is needed.
std::vector<Function> run_nvdisasm(const CodeRequest& request);

}  // namespace cudatap::sass
