// A run with the names and types of its arguments and constants. Every source of types feeds in
// here; the commands see only Variables.
#pragma once

#include <string>
#include <vector>

#include "cmd/declarations/signatures.h"
#include "cmd/run_file/run.h"
#include "cmd/types/variable.h"

namespace cudatap::types {

class TypedRun {
 public:
  // `run` must outlive this. What it stores comes first, then mangled names, then `signatures`.
  explicit TypedRun(const run_file::Run& run, declarations::Signatures* signatures = nullptr);

  const run_file::Run& run() const { return run_; }
  const std::string& kernel_name(run::Id kernel) const { return kernels_[kernel].name; }
  // Empty also where the kernel's layout is unknown.
  const std::vector<Variable>& arguments(run::Id kernel) const {
    return kernels_[kernel].variables;
  }
  // In the order of the module's symbols.
  const std::vector<Variable>& constants(run::Id module) const {
    return modules_[module].variables;
  }

  // Why something is not known of the kernel or its module, and what to beware of.
  std::vector<std::string> remarks(run::Id kernel) const;
  // Those of all kernels that say why a signature was not used, each once.
  std::vector<std::string> objections() const;

 private:
  struct Scope {
    std::string name;
    std::vector<Variable> variables;
    std::vector<std::string> objections;
  };

  static Scope scope_of(const run::Kernel& kernel, declarations::Signatures* signatures);
  static Scope scope_of(const run::Module& module, declarations::Signatures* signatures);

  const run_file::Run& run_;
  std::vector<Scope> kernels_;
  std::vector<Scope> modules_;
};

}  // namespace cudatap::types
