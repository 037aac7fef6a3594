// Prints what the collector would store of the reads of a cubin's kernels, on any architecture.
// A line is KERNEL BANK BASE INDIRECT, and then OFFSET SIZE for each direct read.

#include <cstdio>

#include "cmd/bank_layout/bank_layout.h"
#include "common/base/file.h"

namespace {

void print(const std::string& kernel, int bank, uint32_t base,
           const std::optional<cudatap::BankReads>& reads) {
  if (!reads) return;
  std::printf("%s %d %u %u", kernel.c_str(), bank, base, reads->indirect);
  for (const auto& [offset, size, width] : reads->direct) std::printf(" %u %u", offset, size);
  std::printf("\n");
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) return 2;
  const cudatap::Mapping file(words[1]);
  const cudatap::Cubin cubin(file.bytes());
  for (const uint32_t kernel : cubin.kernels()) {
    const cudatap::run::BankLayout layout = read_bank_layout(cubin, kernel);
    const std::string name(cubin.elf().symbol(kernel).name);
    print(name, 0, layout.parameter_base, layout.parameter_reads);
    print(name, 3, 0, layout.constant_reads);
  }
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
