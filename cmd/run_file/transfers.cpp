#include "cmd/run_file/transfers.h"

namespace cudatap::run_file {
namespace {

void keep_transfer(Run& run, const Transfer& transfer) {
  const bool fits = transfer.size <= UINT64_MAX - std::max(transfer.to, transfer.from);
  if (transfer.size > 0 && fits &&
      run.processes[transfer.process].executable.find("python") != std::string::npos) {
    run.transfers.push_back(transfer);
  }
}

uint64_t device_address(const run::CopySide& side) {
  return side.memory == MemoryKind::host || side.memory == MemoryKind::array ? 0 : side.address;
}

}  // namespace

void add_transfer(Run& run, const run::Copy& copy, uint64_t first_launch_after) {
  if (copy.captured || copy.height != 1 || copy.depth != 1) return;
  keep_transfer(run, {run.threads[copy.thread].process, first_launch_after, device_address(copy.to),
                      device_address(copy.from), copy.width});
}

void add_transfer(Run& run, const run::Memset& memset, uint64_t first_launch_after) {
  if (memset.captured || memset.height != 1) return;
  keep_transfer(run, {run.threads[memset.thread].process, first_launch_after, memset.address, 0,
                      memset.width * memset.element_size});
}

}  // namespace cudatap::run_file
