#include "cmd/run_file/definition_checks.h"

#include <fmt/core.h>

#include "common/base/error.h"

namespace cudatap::run_file {
namespace {

// The hardware's banks hold 64 KB. This leaves room, and keeps a launch's pointers countable.
constexpr uint64_t kLargestBank = 256 << 10;

void check_extent(uint64_t offset, uint64_t size, const char* what) {
  if (offset + size > kLargestBank) {
    throw Error(fmt::format("{} take {} bytes, more than a GPU has", what, offset + size));
  }
}

void check_size(const run::Declaration& declaration, uint32_t size) {
  if (declaration.type && declaration.type->size != size) {
    throw Error(
        fmt::format("a variable of {} bytes has a type of {}", size, declaration.type->size));
  }
}

void check_regions(const std::vector<run::BankRegion>& regions) {
  for (const run::BankRegion& region : regions) {
    check_extent(region.offset, region.size, "the kernel's banks");
    const bool has_content = region.kind == run::RegionKind::literals ||
                             region.kind == run::RegionKind::jump_table ||
                             region.kind == run::RegionKind::table;
    if (has_content && !region.bytes.empty() && region.bytes.size() != region.size) {
      throw Error(fmt::format("a region of {} bytes holds {}", region.size, region.bytes.size()));
    }
  }
}

void check_reads(const std::optional<BankReads>& reads) {
  if (!reads) return;
  uint64_t end = 0;
  for (const auto& [offset, size, width] : reads->direct) {
    check_extent(offset, size, "the bytes that the kernel reads");
    if (offset < end) throw Error("the bytes that the kernel reads are out of order");
    if (width == 0) throw Error("the kernel has a read of no bytes");
    end = offset + size;
  }
}

}  // namespace

void check(const run::Type& type) {
  if (const std::string flaw = flaw_in(type); !flaw.empty()) {
    throw Error("the data type is malformed: " + flaw);
  }
}

void check(const run::TensorMap& map) {
  if (map.shape.size() != run::TensorMap::kSize - run::TensorMap::kAddressSize) {
    throw Error(fmt::format("a tensor map's \"shape\" cannot have {} bytes", map.shape.size()));
  }
}

void check(const run::Module& module) {
  uint64_t total = 0;
  for (const run::ConstantSymbol& symbol : module.constants) {
    check_extent(0, total += symbol.size, "the module's constants");
    check_extent(std::max(symbol.offset, symbol.bank_offset.value_or(0)), symbol.size,
                 "the module's constants");
    check_size(symbol.declaration, symbol.size);
  }
}

void check(const run::Kernel& kernel) {
  const std::vector<run::Parameter> none;
  const std::vector<run::Parameter>& parameters = kernel.params ? *kernel.params : none;
  if (!kernel.declarations.empty() && kernel.declarations.size() != parameters.size()) {
    throw Error(fmt::format("the kernel has {} declarations for {} parameters",
                            kernel.declarations.size(), parameters.size()));
  }
  uint64_t end = 0;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].offset < end) throw Error("the kernel's parameters overlap");
    end = uint64_t{parameters[i].offset} + parameters[i].size;
    if (!kernel.declarations.empty()) check_size(kernel.declarations[i], parameters[i].size);
  }
  check_extent(kernel.banks ? kernel.banks->parameter_base : 0, end, "the kernel's parameters");
  if (!kernel.banks) return;
  check_regions(kernel.banks->regions);
  check_reads(kernel.banks->parameter_reads);
  check_reads(kernel.banks->constant_reads);
}

}  // namespace cudatap::run_file
