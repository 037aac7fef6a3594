// What `run --capture` keeps of a launch. docs/run-format.md gives the fields.
#pragma once

#include "cmd/records/records.h"
#include "common/base/hash.h"

namespace cudatap::run {

// The GPU maps memory in pages of this size. No piece crosses from one into the next.
inline constexpr uint64_t kGpuPage = uint64_t{2} << 20;

// A stretch of memory, whose contents are blobs in RUN.d.
struct Piece {
  uint64_t address = 0;
  uint32_t size = 0;
  Hash before;
  // Empty unless the launch changed it.
  std::optional<Hash> after;

  uint64_t end() const { return address + size; }
  const Hash& at_end() const { return after ? *after : before; }
};

// Memory that the launch can reach through pointers.
struct ReachedBuffer {
  uint64_t address = 0;
  uint64_t size = 0;

  uint64_t end() const { return address + size; }
};

// A __device__, __managed__ or __constant__ variable of the kernel's module.
struct SavedVariable {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0;
  bool is_constant = false;
};

struct FunctionAttribute {
  // A CUfunction_attribute
  uint32_t id = 0;
  int32_t value = 0;
};

struct SavedLaunch {
  uint64_t launch = 0;
  // Why it cannot be replayed. Nothing below is set then.
  std::string refused;
  // What a wait for the launch gave. Empty if its end was not seen.
  Result result;
  // Why the pieces do not tell what the launch left, though it did not fault.
  std::string no_outputs;
  // What may make a replay differ though the kernel does not.
  std::vector<std::string> doubts;
  // The same, where that is memory which it may use: a replay that agrees has not compared it.
  std::vector<std::string> unsaved;
  // The blob with the module's PTX.
  std::optional<Hash> ptx;
  std::vector<FunctionAttribute> function_attributes;
  // The context's limits, in bytes.
  uint64_t stack_size = 0;
  uint64_t heap_size = 0;
  std::vector<SavedVariable> variables;
  // Both by rising address, without overlaps. The pieces cover the buffers, and what shares a page
  // with them.
  std::vector<ReachedBuffer> buffers;
  std::vector<Piece> pieces;

  bool has_outputs() const { return result == 0 && no_outputs.empty(); }
};

}  // namespace cudatap::run
