// Makes runs for tests, with one process, device, stream and thread to start with.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cmd/records/host_memory.h"
#include "cmd/run_file/assembler.h"

namespace cudatap::testing {

using run::Id;

// The values' bytes, each at its natural alignment.
template <class... Values>
ByteBuffer pack(const Values&... values) {
  ByteBuffer bytes;
  const auto add = [&bytes](Bytes value, size_t alignment) {
    bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
    bytes.insert(bytes.end(), value.begin(), value.end());
  };
  (add(bytes_of(values), alignof(Values)), ...);
  return bytes;
}

class RunBuilder {
 public:
  // Allocations lie from `base` up.
  explicit RunBuilder(uint64_t base = 0x7f0000000000);

  // These become the ones that later records use.
  void process(const std::string& executable,
               const std::map<std::string, std::string>& environment = {});
  Id context(int32_t device);
  Id stream(StreamKind kind = StreamKind::created);
  Id thread();
  void module(const std::vector<run::ConstantSymbol>& symbols,
              CodeSource source = CodeSource::cubin);

  Id kernel(const std::string& name, const std::optional<std::vector<run::Parameter>>& params,
            ConstantUse constants = ConstantUse::none, const std::string& code = "c0de");
  // `k`, with these parameters one after the other from 0x210, and their types as from DWARF.
  Id typed_kernel(const std::vector<std::pair<std::string, run::TypeRef>>& parameters,
                  ConstantUse constants = ConstantUse::none);
  // add(int, int, int*)
  Id add_kernel();
  // step(float*, float*)
  Id step_kernel();
  // `name`(int), for a name of one letter.
  Id int_kernel(char name);

  // Returns the address. Allocations do not abut unless they are told to.
  uint64_t allocate(uint64_t size);
  uint64_t allocate(run::Allocation allocation);
  // Such allocations pair only at their first use.
  uint64_t allocate_in_new_thread(uint64_t size);
  void free(uint64_t address, run::Result result = 0);
  // The bytes of a TMA descriptor for a matrix of bytes. `split` halves its rows.
  ByteBuffer descriptor(uint64_t address, uint64_t rows, uint64_t pitch, uint32_t box, bool split);
  // Later launches carry this value.
  void constants(const ByteBuffer& bytes);
  void launch(Id kernel, const ByteBuffer& params);

  run_file::Run finish();

  // The pattern for launches: stream, thread, grid and the rest.
  run::Launch next;
  run::Header header;
  run::End end;
  // Of the first process.
  std::vector<run::HostRange> host_ranges;

 private:
  run_file::Assembler assembler_;
  std::map<std::string, Id> counts_;
  std::map<uint64_t, Id> allocations_;
  uint64_t next_address_;
};

}  // namespace cudatap::testing
