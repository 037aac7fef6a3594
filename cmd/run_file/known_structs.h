// The structs of PyTorch and cuDNN whose arrays a launch fills only in part, and leaves stale in
// the rest. Their kernels can read every slot, so the code alone does not tell which are in use.
#pragma once

#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

struct ByteRange {
  uint32_t begin = 0;
  uint32_t end = 0;
};

// One such struct among a kernel's parameters. Its name and its size were found to agree.
struct KnownStruct {
  enum class Kind : uint8_t {
    offset_calculator,
    // One at the start of a closure, with an operand's address after it.
    captured_calculator,
    reduction,
    tensor_info,
    tensor_list,
    address_list,
    concatenation,
    // Followed by a parameter that tells how many it has.
    dimensions,
    // It ends at its NUL.
    text,
    // The parameters of the memory-efficient attention kernel.
    attention,
    cudnn_shape,
  };

  Kind kind;
  run::Parameter place;
  // Its operands, its lists of tensors, or the dimensions of what it concatenates.
  uint32_t count = 0;
  // How many tensors it has room for.
  uint32_t slots = 0;
  // Of an index, or of what it has for each tensor beside addresses and a length.
  uint32_t item_size = 0;

  // Where this is not empty, the kernel indexes no other part of its parameters.
  ByteRange indexed() const;
};

// CUTLASS indexes only arrays of 64-bit numbers, so no word that holds a smaller member.
bool indexes_only_whole_members(const run::Kernel& kernel);

std::vector<KnownStruct> known_structs_of(const run::Kernel& kernel);

// Adds none unless the struct's content agrees with its layout and with the launch.
void add_unused_slots(const KnownStruct& known, const Launch& launch,
                      std::vector<ByteRange>& unused);

}  // namespace cudatap::run_file
