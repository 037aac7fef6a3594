// Gathers a launch's arguments into its parameter bank, and never reads what cannot be read.
#pragma once

#include <optional>
#include <vector>

#include "interposer/capture/bank_accesses.h"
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

  // The length of a packed buffer that ends before the last parameter does.
  std::optional<uint16_t> short_size() const;
  // The driver rejects an `extra` buffer that goes on behind the last parameter.
  bool is_too_long() const { return came_as_extra_ && packed_.size() > bank_size_; }
  // Whether any aligned 8 bytes of them are an address in `range`.
  bool point_into(const AddressRange& range) const;

  // `bank` holds bank_size() zeros.
  void copy_to(std::byte* bank) const;
  ByteBuffer bank() const;

 private:
  // Calls `visit(offset, bytes)` for what there is of each parameter.
  template <class Visit>
  void for_each(const Visit& visit) const;

  const ParameterLayout* layout_;
  void** slots_ = nullptr;
  Bytes packed_;
  bool came_as_extra_ = false;
  size_t bank_size_ = 0;
  std::vector<uint16_t> unreadable_;
};

}  // namespace cudatap
