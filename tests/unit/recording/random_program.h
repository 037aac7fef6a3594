// A made-up program: what it asks of the GPU, apart from all that differs between its runs.
#pragma once

#include <optional>
#include <vector>

#include "cmd/run_file/run.h"
#include "seeded.h"

namespace cudatap::testing {

struct RandomProgram {
  explicit RandomProgram(Random& random);

  // An argument or a constant: `bytes`, and then a pointer if it has one.
  struct Value {
    ByteBuffer bytes;
    std::optional<uint32_t> buffer;
    // It may be the buffer's size.
    uint64_t offset = 0;

    uint32_t size() const { return static_cast<uint32_t>(bytes.size() + (buffer ? 8 : 0)); }
  };

  struct Kernel {
    // Each call has values of these forms.
    std::vector<Value> parameters;
    bool has_types = false;
    bool reads_constants = false;
  };

  struct Call {
    uint32_t kernel = 0;
    run::Dimensions grid{};
    run::Dimensions block{};
    uint32_t shared = 0;
    std::optional<uint32_t> priority;
    std::vector<Value> arguments;
    // Empty unless the kernel reads them.
    std::vector<Value> constants;
  };

  std::vector<uint64_t> buffer_sizes;
  std::vector<Value> constant_forms;
  std::vector<Kernel> kernels;
  std::vector<std::vector<Call>> streams;
  bool has_thread_per_stream = false;
};

// Each is a seed.
struct Circumstances {
  // Addresses, handles, process ids, and the bytes between parameters.
  uint64_t places = 0;
  // Which stream is next, and so the ids of streams, threads and kernels.
  uint64_t turns = 0;
};

struct ProgramRun {
  run_file::Run run;
  // By stream and call: the launch's number.
  std::vector<std::vector<uint64_t>> numbers;
};

// It goes through a run file.
ProgramRun run_of(const RandomProgram& program, const Circumstances& circumstances);

}  // namespace cudatap::testing
