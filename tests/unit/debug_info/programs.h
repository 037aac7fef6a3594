// Declares the kernels and constants of the programs that nvcc builds from kernels/.
#pragma once

#include <string>
#include <vector>

#include "cmd/debug_info/declarer.h"
#include "cmd/debug_info/host_elf.h"

namespace cudatap::debug_info {

std::string fixture_path(const std::string& name);
ByteBuffer bytes_in(const std::string& fixture);
HostSection section_of(const std::string& fixture, const std::string& name);

// One module, as the driver would get it.
struct Image {
  std::optional<HostImage> host;
  ByteBuffer cubin;
};

// The module of a fixture that has a kernel with `mark` in its name.
Image image_in(const std::string& fixture, const std::string& mark);

enum class Given { host, device, both };

// The records of a module, as the collector would have them.
struct Records {
  explicit Records(Bytes cubin);
  void declare(Declarer& declarer);

  // The only one whose readable name has `part` in it.
  const run::Kernel& kernel(const std::string& part) const;
  const run::Declaration& constant(const std::string& readable) const;
  // Of the module and all kernels, sorted, and each once.
  std::vector<std::string> remarks() const;

  run::Module module;
  std::vector<run::Kernel> kernels;
};

Records declared(const Image& image, Given given, const std::string& debug_folder = "/nowhere");

// The same for the module of a fixture, once for all tests.
const Records& declared(const std::string& fixture, const std::string& mark, Given given);

// "float* out, Pair pair", with "?" for what is unknown.
std::string signature(const run::Kernel& kernel);
// "{0 int first; 4 float second}", nested. A bit field is at BYTE.BIT:WIDTH; opaque is "?SIZE".
std::string layout(const run::Type& type);

}  // namespace cudatap::debug_info
