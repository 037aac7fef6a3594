// Puts a Run together from its records, in file order. A record that does not fit throws Error.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "cmd/records/graph.h"
#include "cmd/run_file/address_space.h"
#include "cmd/run_file/constant_resolver.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

class Assembler {
 public:
  // `most_launches` spares the launches from being moved as they grow in number. It may be wrong.
  explicit Assembler(size_t most_launches = 0);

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
  void add(const run::GraphLaunch& launch);
  void add(run::Allocation allocation);
  void add(const run::Free& free);
  void add(const run::MapChange& change);
  void add(const run::Copy& copy);
  void add(const run::Memset& memset);
  void add(const run::Timing& timing);

  const run::TypeRef& data_type(Id id) const;
  // As far as it has been put together.
  Run& run() { return run_; }

  Run finish(run::Header header, run::End end) &&;

 private:
  void store_params(const run::Launch& record, const AddressSpace& space, Launch& launch);
  Id store_details(const run::Launch& record, const AddressSpace& space);

  Run run_;
  std::vector<run::TypeRef> data_types_;
  // By kernel: where in its parameters an address may be.
  std::vector<std::vector<uint32_t>> address_places_;
  std::vector<Bytes> constants_;
  // By process.
  std::vector<AddressSpace> spaces_;
  std::vector<uint64_t> next_launch_;
  ConstantResolver constant_resolver_;
  std::unordered_map<std::string, Id> details_by_content_;
  std::vector<Pointer> pointers_;
};

}  // namespace cudatap::run_file
