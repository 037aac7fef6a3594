// Changes a copy of a cubin, from which only one kernel will be launched. What cannot be done
// throws Error, with the reason in words for the user.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/cubin/cubin.h"
#include "common/cubin/sass.h"

namespace cudatap::cubin_edit {

class CubinEditor {
 public:
  // `cubin` must outlive this. Section and symbol indices are those in it. It throws for a kernel
  // that could not run from a copy of its module.
  CubinEditor(Bytes cubin, const std::string& kernel);
  ~CubinEditor();

  const Cubin& original() const;
  uint32_t kernel_symbol() const;
  // For a code section that the kernel can reach: why it cannot be changed, or empty. That is so
  // for functions which are called through pointers, in code built with -G or -rdc.
  std::string why_left_alone(uint32_t section) const;

  // Makes the copy use the __device__ and __managed__ variables of the loaded original.
  void tie_variables(const std::map<std::string, uint64_t>& addresses);
  // The same for a cubin that has no original beside it, as in a replay. It keeps its own of those
  // that are not named, and `noted_ties` tells the others.
  void tie_for_good(std::map<std::string, uint64_t> addresses);
  // Says that the loaded original has its __constant__ variables at this cubin's offsets.
  void tie_constants();
  // Whether the copy's code is to use the original's address for them.
  bool shares_constants() const;
  // Adds a last parameter, aligned to 8. Returns its offset in bank 0.
  uint32_t add_parameter(uint32_t size);
  // As EIATTR_REGCOUNT counts, which is the highest register plus 3.
  void raise_register_count(uint32_t count);
  // Room below the deepest frame.
  void add_stack(uint32_t bytes);

  // A code section's new content, which is at least as long. Its function symbol grows with it.
  void set_code(uint32_t section, std::vector<Instruction> code);
  // Offsets in a code section, as the original has them and as they are now.
  using Moves = std::map<uint32_t, uint32_t>;
  // The relocations of these instructions, and the lists in .nv.info that name them, follow them.
  void note_moves(uint32_t section, const Moves& moves);
  // All of the original section stands once more at `offset`, with relocations and entries in those
  // lists of its own. Return addresses that it takes within itself lead into the twin.
  void note_twin(uint32_t section, uint32_t offset);

  // Any other section's new content.
  void set_bytes(uint32_t section, ByteBuffer bytes);
  void add_relocation(uint32_t section, const Relocation& relocation);

  // Without Mercury sections and, unless it has a line table, without the other kernels. So its
  // sections may have other indices. Its symbols have the same.
  ByteBuffer write() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cudatap::cubin_edit
