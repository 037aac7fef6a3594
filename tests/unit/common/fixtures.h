// Loads the fat binaries that nvcc builds from kernels/.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/base/file.h"
#include "common/cubin/fatbin.h"
#include "common/cubin/module_code.h"

namespace cudatap {

inline ByteBuffer fatbin_fixture(const std::string& name) {
  const Mapping file(CUDATAP_FIXTURES "/" + name + ".fatbin");
  return {file.bytes().begin(), file.bytes().end()};
}

inline std::unique_ptr<ModuleCode> read_module(FatbinEntry::Kind kind, Bytes image) {
  return kind == FatbinEntry::Kind::ptx ? read_ptx(as_text(image)) : read_cubin(image);
}

// One entry of a fixture, unpacked and read.
struct Build {
  std::string label;
  FatbinEntry::Kind kind;
  unsigned sm;
  ByteBuffer image;
  std::unique_ptr<ModuleCode> code;

  bool is_ptx() const { return kind == FatbinEntry::Kind::ptx; }
};

inline std::vector<Build> builds_of(const std::string& name) {
  const ByteBuffer container = fatbin_fixture(name);
  std::vector<Build> builds;
  for (const FatbinEntry& entry : fatbin_entries(container)) {
    Build build{name, entry.kind, entry.sm, unpack(entry), nullptr};
    build.label += (build.is_ptx() ? ", compute_" : ", sm_") + std::to_string(entry.sm);
    build.code = read_module(entry.kind, build.image);
    builds.push_back(std::move(build));
  }
  if (builds.empty()) throw std::runtime_error(name + " has no entries");
  return builds;
}

inline Build cubin_of(const std::string& name, unsigned sm) {
  for (Build& build : builds_of(name)) {
    if (!build.is_ptx() && build.sm == sm) return std::move(build);
  }
  throw std::runtime_error(name + " has no cubin for sm_" + std::to_string(sm));
}

// A T among foreign bytes, at any alignment.
template <class T>
void overwrite(ByteBuffer& bytes, size_t offset, const T& value) {
  std::copy_n(bytes_of(value).begin(), sizeof value, &bytes.at(offset));
}

}  // namespace cudatap
