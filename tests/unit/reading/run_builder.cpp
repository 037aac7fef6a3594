#include "run_builder.h"

#include "cmd/run_file/host_memory.h"

namespace cudatap::testing {

RunBuilder::RunBuilder(uint64_t base) : next_address_(base) {
  next.n = 0;
  next.result = 0;
  next.grid = {1, 1, 1};
  next.block = {32, 1, 1};
  end.exit_code = 0;
  process("/bin/app");
}

void RunBuilder::process(const std::string& executable,
                         const std::map<std::string, std::string>& environment) {
  assembler_.add(run::Process{
      .id = counts_["process"]++, .executable = executable, .environment = environment});
  thread();
  context(0);
}

Id RunBuilder::context(int32_t device) {
  const Id id = counts_["context"]++;
  assembler_.add(run::Context{.id = id, .process = counts_["process"] - 1, .device = device});
  stream(StreamKind::legacy);
  module({});
  return id;
}

Id RunBuilder::stream(StreamKind kind) {
  next.stream = counts_["stream"]++;
  assembler_.add(run::Stream{.id = next.stream, .context = counts_["context"] - 1, .kind = kind});
  return next.stream;
}

Id RunBuilder::thread() {
  next.thread = counts_["thread"]++;
  assembler_.add(run::Thread{.id = next.thread, .process = counts_["process"] - 1});
  return next.thread;
}

void RunBuilder::module(const std::vector<run::ConstantSymbol>& symbols, CodeSource source) {
  assembler_.add(run::Module{.id = counts_["module"]++,
                             .context = counts_["context"] - 1,
                             .source = source,
                             .constants = symbols});
}

Id RunBuilder::kernel(const std::string& name,
                      const std::optional<std::vector<run::Parameter>>& params,
                      ConstantUse constants, const std::string& code) {
  const Id id = counts_["kernel"]++;
  assembler_.add(run::Kernel{id, counts_["module"] - 1, name, code, params, constants});
  return id;
}

Id RunBuilder::typed_kernel(const std::vector<std::pair<std::string, run::TypeRef>>& parameters,
                            ConstantUse constants) {
  run::Kernel kernel{counts_["kernel"]++, counts_["module"] - 1, "k", "c0de", {}, constants};
  kernel.params.emplace();
  kernel.banks = {.parameter_base = 0x210};
  uint32_t offset = 0;
  for (const auto& [name, type] : parameters) {
    kernel.params->push_back({offset, type->size});
    kernel.declarations.push_back({name, run::Source::host_dwarf, type, run::Source::host_dwarf});
    offset += type->size;
  }
  assembler_.add(kernel);
  return kernel.id;
}

Id RunBuilder::add_kernel() {
  return kernel("_Z3addiiPi", {{{0, 4}, {4, 4}, {8, 8}}});
}

Id RunBuilder::step_kernel() {
  return kernel("_Z4stepPfS_", {{{0, 8}, {8, 8}}});
}

Id RunBuilder::int_kernel(char name) {
  return kernel({'_', 'Z', '1', name, 'i'}, std::vector<run::Parameter>{{0, 4}});
}

uint64_t RunBuilder::allocate(uint64_t size) {
  constexpr uint64_t kGap = 0x1000;
  const uint64_t address = next_address_;
  next_address_ += size + kGap;
  return allocate({.address = address, .size = size});
}

uint64_t RunBuilder::allocate(run::Allocation allocation) {
  allocation.id = allocations_[allocation.address] = counts_["allocation"]++;
  allocation.thread = next.thread;
  allocation.context = counts_["context"] - 1;
  assembler_.add(allocation);
  return allocation.address;
}

uint64_t RunBuilder::allocate_in_new_thread(uint64_t size) {
  const Id launching = next.thread;
  thread();
  const uint64_t address = allocate(size);
  next.thread = launching;
  return address;
}

void RunBuilder::free(uint64_t address, run::Result result) {
  assembler_.add(run::Free{.thread = next.thread,
                           .address = address,
                           .allocation = allocations_.at(address),
                           .result = result});
}

ByteBuffer RunBuilder::descriptor(uint64_t address, uint64_t rows, uint64_t pitch, uint32_t box,
                                  bool split) {
  ByteBuffer bytes = pack(address, rows, pitch, box, split);
  bytes.resize(run::TensorMap::kSize);
  using Numbers = std::vector<uint64_t>;
  assembler_.add(run::TensorMap{.shape = {bytes.begin() + sizeof address, bytes.end()},
                                .global_dim = split ? Numbers{16, 2, rows} : Numbers{32, rows},
                                .global_strides = split ? Numbers{16, pitch} : Numbers{pitch},
                                .box_dim = {box}});
  return bytes;
}

void RunBuilder::constants(const ByteBuffer& bytes) {
  next.constants = counts_["constants"]++;
  assembler_.add(run::Constants{*next.constants, bytes});
}

void RunBuilder::launch(Id kernel, const ByteBuffer& params) {
  next.kernel = kernel;
  next.params = params;
  assembler_.add(next);
  next.params = {};
  if (!next.n) return;
  end.launches_seen = ++*next.n;
  ++end.launches;
}

run_file::Run RunBuilder::finish() {
  run_file::Run run = std::move(assembler_).finish(header, end);
  run.path = "run.json";
  if (!host_ranges.empty()) run_file::add_host_memory(run, {.ranges = host_ranges});
  return run;
}

}  // namespace cudatap::testing
