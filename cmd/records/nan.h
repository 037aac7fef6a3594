// What `run --nan` saw, as typed values. docs/run-format.md gives each field's meaning.
#pragma once

#include "cmd/records/records.h"

namespace cudatap::run {

enum class NanRole : uint8_t {
  // To global memory, and to shared memory that a bulk copy may take there.
  stored,
  staged,
  // By arithmetic whose operands had none.
  made,
  // From global memory, and from shared memory that an asynchronous copy fills.
  loaded,
  loaded_from_shared,
  // From a constant bank, and from the instruction itself.
  constant,
  literal,
};

// What the threads of two sightings have in common, from the most to the least.
enum class NanLink : uint8_t { thread, block, launch };

struct NanSourceLine {
  std::string file;
  uint32_t line = 0;
};

struct NanOperand {
  std::string name;
  std::string value;
};

// One thread's NaN at one instruction.
struct NanSighting {
  NanRole role = NanRole::stored;
  // Readable. Empty for the kernel's own code.
  std::string function;
  uint32_t offset = 0;
  std::string instruction;
  std::vector<NanSourceLine> source;
  Dimensions block{};
  Dimensions thread{};
  // `opaque` where the code allows several.
  TypeKind format = TypeKind::opaque;
  uint64_t bits = 0;
  // The code also allows that the bits are an integer.
  bool is_doubtful = false;
  // Of such a store: only what else has been in the same memory suggests that they are none.
  bool is_far_fetched = false;
  // Of the NaN itself, in global memory.
  std::optional<uint64_t> address;
  // Where in a constant bank it is, and what that is called.
  std::optional<std::array<uint32_t, 2>> bank;
  std::string name;
  // "0 * inf"
  std::string cause;
  std::vector<NanOperand> operands;
};

// A launch that let a NaN out.
struct Nan {
  uint64_t launch = 0;
  NanSighting exit;
  // Sightings from which the code leads to the exit, the likeliest first.
  std::vector<NanSighting> origins;
  // An instruction from which it leads there too, and whose operands cannot be seen.
  std::string unseen;
  // Later launches with the same story, which have no record.
  uint64_t repeats = 0;
};

// Something that was not watched: in a kernel, or without a name in the run.
struct NanGap {
  // Mangled
  std::string kernel;
  std::string why;
  // 0 for the whole kernel.
  uint64_t instructions = 0;
};

struct NanCoverage {
  // It was written after the program had ended.
  bool is_final = false;
  // Those with probes, and their sites.
  uint64_t kernels = 0;
  uint64_t sites = 0;
  uint64_t records = 0;
  std::vector<NanGap> gaps;
};

inline bool is_exit(NanRole role) {
  return role == NanRole::stored || role == NanRole::staged;
}

inline bool comes_from_memory(NanRole role) {
  return role == NanRole::loaded || role == NanRole::loaded_from_shared;
}

// These two also serve the sightings that are not yet records.

template <class Sighting>
NanLink link_between(const Sighting& one, const Sighting& other) {
  if (one.block != other.block) return NanLink::launch;
  return one.thread == other.thread ? NanLink::thread : NanLink::block;
}

// Whether it shows by itself that a floating-point NaN reached global memory.
template <class Story>
bool is_proven(const Story& nan) {
  if (nan.exit.role != NanRole::stored || nan.exit.is_far_fetched) return false;
  if (!nan.exit.is_doubtful) return true;
  return !nan.origins.empty() && !nan.origins.front().is_doubtful &&
         link_between(nan.origins.front(), nan.exit) == NanLink::thread;
}

}  // namespace cudatap::run

template <>
inline constexpr auto cudatap::kNames<cudatap::run::NanRole> = std::to_array<std::string_view>(
    {"stored", "staged", "made", "loaded", "loaded_from_shared", "constant", "literal"});
