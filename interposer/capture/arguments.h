// Gathers a launch's arguments into its parameter bank, and never reads what cannot be read.
#pragma once

#include <optional>
#include <vector>

#include "interposer/driver/readable_memory.h"
#include "interposer/state/kernels.h"

namespace cudatap {

// The arguments as the program passed them.
struct ArgumentSource {
  void** kernel_params = nullptr;
  void** extra = nullptr;
  // For the legacy calls, which build the bank beforehand.
  std::optional<Bytes> packed;
};

class Arguments {
 public:
  // `layout` is null where it is unknown. Only a packed buffer can be recorded then.
  Arguments(const ArgumentSource& source, const ParameterLayout* layout, ReadableMemory& readable);

  size_t bank_size() const { return bank_size_; }
  bool came_as_extra() const { return came_as_extra_; }
  const std::vector<uint16_t>& unreadable() const { return unreadable_; }

  // `bank` holds bank_size() zeros.
  void copy_to(std::byte* bank) const;

 private:
  const ParameterLayout* layout_;
  void** slots_ = nullptr;
  Bytes packed_;
  bool came_as_extra_ = false;
  size_t bank_size_ = 0;
  std::vector<uint16_t> unreadable_;
};

}  // namespace cudatap
