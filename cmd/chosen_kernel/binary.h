// The cubins of a file, listed without unpacking any but the smallest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cmd/debug_info/declarer.h"
#include "common/base/file.h"
#include "common/cubin/fatbin.h"

namespace cudatap {

// Or a stored PTX.
struct StoredCubin {
  FatbinEntry entry;
  std::string member;      // Of an archive, or empty
  uint64_t container = 0;  // The offset of its fat binary in the file
};

class Binary {
 public:
  // Empty for what may be a run. Throws Error for what is neither.
  static std::optional<Binary> open(const std::string& path);
  // For those who can compile PTX: it may have no cubin, or be PTX itself. Throws Error unless it
  // has one of the two.
  static Binary open_with_ptx(const std::string& path);

  // Fit for a terminal.
  std::string name() const;
  // In the file's order. After `open` there is at least one.
  const std::vector<StoredCubin>& cubins() const { return cubins_; }
  // "libx.a(x.o), cubin 2"
  std::string place_of(size_t cubin) const;
  // Where to look for host DWARF. Empty unless the file is the host's code.
  std::optional<debug_info::HostImage> host_image(size_t cubin) const;
  // The PTX that it has besides.
  const std::vector<StoredCubin>& ptx() const { return ptx_; }
  bool is_ptx() const { return is_ptx_; }

  // Warns of the first few.
  void note_damage(const std::string& place, const std::string& cause);

 private:
  explicit Binary(const std::string& path);

  bool list_cubins();
  void add_containers(Bytes bytes, const std::string& member, bool only_containers);
  void add_container(Bytes container, const std::string& member);
  std::string why_no_cubin() const;

  File file_;
  Mapping mapping_;
  std::vector<StoredCubin> cubins_;
  std::vector<StoredCubin> ptx_;
  bool is_ptx_ = false;
  bool is_host_elf_ = false;
  bool has_other_code_ = false;
  size_t damaged_ = 0;
};

}  // namespace cudatap
