// A run in memory: checked, its launches sorted by number and its pointers resolved.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cmd/records/records.h"
#include "cmd/run_file/arena.h"

namespace cudatap::run_file {

using run::Id;
inline constexpr Id kNoId = std::numeric_limits<Id>::max();
inline constexpr uint32_t kAddressSize = 8;

// A word whose value lay in an allocation when a launch saw it. Whether the word is meant as a
// pointer is a matter of its type, which is not known here.
struct Pointer {
  static constexpr uint32_t kLastPlace = (1U << 30) - 1;

  // Where the word is in its bank.
  uint32_t at : 30 = 0;
  uint32_t freed : 1 = 0;
  // The launch's code does not read the word, so it may be a leftover. Only arguments have this.
  uint32_t unread : 1 = 0;
  Id allocation = kNoId;
  // Another allocation that the word points one past the end of. The address alone cannot tell
  // which of the two the program meant.
  Id end_of = kNoId;

  bool operator==(const Pointer&) const = default;
};

// The parameter bank or the constant bank, as one launch saw it.
struct Bank {
  Bytes bytes;
  // In the order of `at`.
  std::span<const Pointer> pointers;

  uint64_t word_at(uint32_t at) const {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, sizeof word);
    return word;
  }
  const Pointer* pointer_at(uint32_t at) const;
};

// What few launches have. Launches that agree in it share one.
struct LaunchDetails {
  std::vector<run::Attribute> attributes;
  // The attributes' addresses. Here `at` is an index into `attributes`.
  std::vector<Pointer> attribute_pointers;
  std::vector<uint32_t> unreadable;
  std::string constants_unknown;
  std::optional<uint32_t> supplied;

  bool is_unreadable(size_t parameter) const;
  // Of `size` bytes at `offset` in the parameter bank, how many a short packed buffer held.
  uint32_t supplied_of(uint32_t offset, uint32_t size) const {
    return supplied ? std::min(size, *supplied - std::min(offset, *supplied)) : size;
  }
  const Pointer* pointer_of_attribute(size_t attribute) const;
};

// Kept small: a run may have tens of millions.
struct Launch {
  uint64_t n = 0;
  uint64_t time = 0;
  // In the run's arena: the pointers, and then the parameter bank.
  const std::byte* data = nullptr;
  uint32_t params_size = 0;
  uint16_t pointer_count = 0;
  LaunchApi api = LaunchApi::plain;
  bool extra = false;
  Id kernel = 0;
  Id stream = 0;
  Id thread = 0;
  Id details = 0;
  // Into Run::constant_banks, or kNoId.
  Id constants = kNoId;
  // Into Run::sites, or kNoId.
  Id site = kNoId;
  // The graph node that it is a launch of: into Run::graphs, or kNoId.
  Id node = kNoId;
  run::Dimensions grid{};
  run::Dimensions block{};
  uint32_t shared = 0;
  run::Result result;

  Bank params() const {
    return {{data + pointer_count * sizeof(Pointer), params_size},
            {reinterpret_cast<const Pointer*>(data), pointer_count}};
  }
};

// A copy or a memset. An address is 0 where that side is not on a device.
struct Transfer {
  Id process = 0;
  uint64_t first_launch_after = 0;
  uint64_t to = 0;
  uint64_t from = 0;
  uint64_t size = 0;
};

// The records of which only the number is kept.
struct Counts {
  uint64_t captured_launches = 0;
  uint64_t graph_launches = 0;
  uint64_t copies = 0;
  uint64_t memsets = 0;
};

// What only some runs have. Each has a header of its name.
struct Baseline;
struct Contents;
struct Faults;
struct Graphs;
struct HostMemory;
struct Limits;
struct Measurements;
struct Nans;
struct SavedLaunches;
struct Sites;
struct Timeline;

// Every id in a Run is a valid index into its table.
struct Run {
  // As the user named it: fit for a terminal, and fit for opening.
  std::string path;
  std::string file;
  run::Header header;
  run::End end;
  std::vector<run::Process> processes;
  std::vector<run::Thread> threads;
  std::vector<run::Context> contexts;
  std::vector<run::Stream> streams;
  std::vector<run::Module> modules;
  std::vector<run::Kernel> kernels;
  std::vector<run::Allocation> allocations;
  // By allocation: the launches of its process from this number on came after it.
  std::vector<uint64_t> first_launch_after;
  // The same for its free, or UINT64_MAX.
  std::vector<uint64_t> first_launch_after_free;
  std::vector<Launch> launches;
  std::vector<LaunchDetails> details;
  std::vector<Bank> constant_banks;
  // By their `shape`.
  std::map<std::string, run::TensorMap> tensor_maps;
  // In the order of their launches.
  std::vector<run::Timing> timings;
  // Only those that transfers.h keeps.
  std::vector<Transfer> transfers;
  // Null where the run has none.
  std::shared_ptr<Graphs> graphs;
  std::shared_ptr<Sites> sites;
  std::shared_ptr<Contents> contents;
  std::shared_ptr<HostMemory> host_memory;
  std::shared_ptr<Measurements> measurements;
  std::shared_ptr<Baseline> baseline;
  std::shared_ptr<Limits> limits;
  std::shared_ptr<Faults> faults;
  std::shared_ptr<Nans> nans;
  std::shared_ptr<SavedLaunches> saved;
  // Null unless the reader was asked for it.
  std::shared_ptr<Timeline> timeline;
  Counts counts;
  Arena arena;

  const run::Context& context_of(const Launch& launch) const {
    return contexts[streams[launch.stream].context];
  }
  Id process_of(const Launch& launch) const { return threads[launch.thread].process; }
  const run::Module& module_of(const Launch& launch) const {
    return modules[kernels[launch.kernel].module];
  }
  // `unknown` also where the kernel may read constants and this launch's never arrived. `read` also
  // where its code cannot, but an argument points into them.
  ConstantUse constant_use(const Launch& launch) const;
  std::string why_constants_unknown(const Launch& launch) const;

  // With those that a filter left out.
  uint64_t launches_seen() const { return std::max(end.launches_seen, end.launches); }

  // Null where the run has none.
  const Launch* find_launch(uint64_t n) const;
  const run::Timing* find_timing(uint64_t n) const;

  // How far into `allocation` a pointer to it points, by either of its addresses.
  uint64_t offset_in(Id allocation, uint64_t address) const {
    const run::Allocation& target = allocations[allocation];
    const uint64_t offset = address - target.address;
    return offset <= target.size ? offset : address - target.device_address.value_or(0);
  }
};

// The options that left launches out, as they were typed. Empty if there were none.
std::string filter_of(const run::Options& options);

// Empty for a process that no launcher gave one.
std::string rank_of(const run::Process& process);
// How many ranks that launcher started. Empty if it does not tell.
std::string job_size_of(const run::Process& process);

// "exit code 0", "signal 11 (SIGSEGV)", or empty if cudatap did not see the program end.
std::string ending_of(const run::End& end);

}  // namespace cudatap::run_file
