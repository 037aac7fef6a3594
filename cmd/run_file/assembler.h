// Puts a Run together from its records, in file order. A record that does not fit throws Error.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "cmd/records/measured_banks.h"
#include "cmd/run_file/address_space.h"
#include "cmd/run_file/constant_resolver.h"
#include "cmd/run_file/graph_assembler.h"
#include "cmd/run_file/run.h"
#include "common/base/error.h"

namespace cudatap::run_file {

// The run is sound, but too large.
struct PastLimit : Error {
  using Error::Error;
};

class Assembler {
 public:
  // `most_launches` spares the launches from being moved as they grow in number. It may be wrong.
  explicit Assembler(size_t most_launches = 0);
  Assembler(const Assembler&) = delete;
  Assembler& operator=(const Assembler&) = delete;

  void add(run::Process process);
  void add(const run::Thread& thread);
  void add(run::Context context);
  void add(const run::Stream& stream);
  void add(Id id, run::Type type);
  void add(run::TensorMap map);
  void add(run::Module module);
  void add(run::Kernel kernel);
  void add(const run::Constants& constants);
  void add(const run::Launch& launch);
  void add(run::Allocation allocation);
  void add(const run::Free& free);
  void add(const run::MapChange& change);
  void add(const run::Copy& copy);
  void add(const run::Memset& memset);
  void add(const run::Timing& timing);
  void add(const run::MeasuredBanks& measured);

  const run::TypeRef& data_type(Id id) const;
  // As far as it has been put together.
  Run& run() { return run_; }

  // It takes the records of graphs, and uses the functions below.
  GraphAssembler& graphs() { return graphs_; }
  // Checked, and with the pointers that its words are now. It has no number yet.
  Launch resolved(const run::Launch& launch);
  // Into Run::constant_banks, for a `constants` record.
  Id resolved_constants(const Launch& launch, Id constants);
  void append_launch(const Launch& launch);
  const AddressSpace& space(Id process) const { return spaces_[process]; }
  uint64_t next_launch(Id process) const { return next_launch_[process]; }

  Run finish(run::Header header, run::End end) &&;

 private:
  void count_type_parts(uint64_t parts);
  void store_params(const run::Launch& record, const AddressSpace& space, Launch& launch);
  Id store_details(const run::Launch& record, const AddressSpace& space);

  Run run_;
  std::vector<run::TypeRef> data_types_;
  uint64_t type_parts_ = 0;
  // By kernel: where in its parameters an address may be. It waits for a launch, which has those
  // bytes, so that a short record cannot claim much memory.
  std::vector<std::optional<std::vector<uint32_t>>> address_places_;
  std::vector<Bytes> constants_;
  // By process.
  std::vector<AddressSpace> spaces_;
  std::vector<uint64_t> next_launch_;
  ConstantResolver constant_resolver_;
  std::unordered_map<std::string, Id> details_by_content_;
  std::vector<Pointer> pointers_;
  GraphAssembler graphs_{*this};
};

}  // namespace cudatap::run_file
