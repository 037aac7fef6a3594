#include "cmd/ordering/namesakes.h"

#include <fmt/core.h>

#include <set>
#include <tuple>

#include "cmd/declarations/mangled.h"
#include "cmd/ordering/wording.h"
#include "cmd/run_file/graphs.h"
#include "common/base/hex.h"

namespace cudatap::ordering {
namespace {

class Namesakes {
 public:
  Namesakes(const Run& run, const Constants& constants) : run_(run), constants_(constants) {
    for (const run::Allocation& variable : run.allocations) {
      if (variable.kind != AllocationKind::symbol) continue;
      const size_t write = constants.variable(variable.id).first_write;
      const auto [entry, is_new] = first_written_.try_emplace(identity_of(variable), variable.id);
      if (write < constants.variable(entry->second).first_write) entry->second = variable.id;
      if (!is_new) shared_names_.insert(variable.name);
    }
  }

  // For a variable that nothing writes: the one of its name and size that was written first, or
  // kNoId.
  Id written_in_place_of(Id variable) const {
    const Constants::Variable own = constants_.variable(variable);
    if (own.first_write != Constants::kNever || own.is_exposed) return kNoId;
    const Id other = first_written_.at(identity_of(run_.allocations[variable]));
    return constants_.variable(other).first_write != Constants::kNever ? other : kNoId;
  }

  bool has_namesake(const run::ConstantSymbol& symbol) const {
    return shared_names_.contains(symbol.name);
  }

 private:
  using Identity = std::tuple<Id, std::string, uint64_t>;

  Identity identity_of(const run::Allocation& variable) const {
    return {run_.threads[variable.thread].process, declarations::readable_name(variable.name),
            variable.size};
  }

  const Run& run_;
  const Constants& constants_;
  std::map<Identity, Id> first_written_;
  std::set<std::string> shared_names_;
};

// A graph's copy nodes and launches that were left out may write a variable unseen.
bool has_unseen_writers(const Run& run) {
  const auto is_transfer = [](const run::GraphNode& node) {
    return node.kind == NodeKind::copy || node.kind == NodeKind::memset;
  };
  return lacks_launches(run) ||
         (run.graphs && std::ranges::any_of(run.graphs->all, [&](const run::Graph& graph) {
            return std::ranges::any_of(graph.nodes, is_transfer);
          }));
}

findings::Finding unwritten(const findings::Subject& subject, const run_file::Launch& launch,
                            const ConstantRead& read, Id namesake, size_t write) {
  const Run& run = subject.run;
  const run::Module& module = run.module_of(launch);
  const run::Context& here = run.contexts[module.context];
  const run::Context& there = run.contexts[run.allocations[namesake].context];
  const Bytes value = value_of(run, launch.constants, module.constants[read.symbol]);
  findings::Finding finding{.kind = "unwritten-constant", .launch = launch.n};
  finding.symbol = subject.typed.constants(module.id)[read.symbol].name;
  const std::string where = there.id == here.id ? "in another module"
                            : there.device == here.device
                                ? "in another context"
                                : fmt::format("on device {}", there.device.value_or(0));
  finding.summary =
      fmt::format("it reads the constant {}, which is never written; its namesake {} was",
                  finding.symbol, where);
  const std::string address = hex_address(run.allocations[read.allocation].address);
  const std::string other_address = hex_address(run.allocations[namesake].address);
  finding.evidence.push_back(
      {"read", fmt::format("at {}, in module {}{}", address, module.id,
                           value.empty()         ? ""
                           : is_all_zeros(value) ? "; it holds only zeros"
                                                 : "; it holds its initial value")});
  finding.evidence.push_back({"namesake", "at " + other_address});
  finding.related.push_back(related_call(run, "written", write));
  finding.data.emplace_back("address", address);
  finding.data.emplace_back("namesake_address", other_address);
  finding.data.emplace_back("same_context", there.id == here.id);
  finding.next_step =
      there.id == here.id
          ? "each source file has its own copy of a static __constant__: upload it in the kernel's "
            "file, or define it once, declare it extern and build with -rdc=true"
          : "each context has its own copy: upload it after each cudaSetDevice or cudaDeviceReset";
  return finding;
}

}  // namespace

void find_namesakes(const findings::Subject& subject, const Constants& constants,
                    findings::Findings& found) {
  const Run& run = subject.run;
  const Namesakes namesakes(run, constants);
  const bool may_be_written_unseen = has_unseen_writers(run);
  Tally tally(found);
  std::set<std::string> unknown;
  // By kernel: what is wrong with each launch from the namesake's write on.
  std::vector<std::vector<std::pair<const ConstantRead*, Id>>> suspects(run.kernels.size());
  for (const run::Kernel& kernel : run.kernels) {
    const run::Module& module = run.modules[kernel.module];
    if (kernel.constants == ConstantUse::read && !module.constants_address) {
      for (size_t i = 0; i < module.constants.size(); ++i) {
        if (!namesakes.has_namesake(module.constants[i])) continue;
        unknown.insert(subject.typed.constants(module.id)[i].name);
      }
    }
    // An index may be for another table, if that holds something.
    bool has_other_table = false;
    for (const ConstantRead& read : constants.reads_of(kernel.id)) {
      const Id other = namesakes.written_in_place_of(read.allocation);
      if (other != kNoId) suspects[kernel.id].emplace_back(&read, other);
      has_other_table |= other == kNoId && read.is_indexed && read.is_filled;
    }
    std::erase_if(suspects[kernel.id], [&](const auto& suspect) {
      const ConstantRead& read = *suspect.first;
      if (!(read.is_indexed && has_other_table) && !(read.is_filled && may_be_written_unseen)) {
        return false;
      }
      unknown.insert(subject.typed.constants(module.id)[read.symbol].name);
      return true;
    });
  }
  const bool has_suspects = std::ranges::any_of(suspects, [](auto& all) { return !all.empty(); });
  const std::vector<Timeline::Step>& steps = run.timeline->steps;
  for (size_t i = 0; has_suspects && i < steps.size(); ++i) {
    const CallFacts call = facts_of(run, steps[i]);
    if (call.launch == nullptr || call.stream == kNoId) continue;
    for (const auto& suspect : suspects[call.launch->kernel]) {
      const size_t write = constants.variable(suspect.second).first_write;
      if (write > i) continue;
      tally.add({suspect.first->allocation}, [&] {
        return unwritten(subject, *call.launch, *suspect.first, suspect.second, write);
      });
    }
  }
  if (unknown.empty()) return;
  found.unchecked.push_back(fmt::format(
      "whether kernels read the copy that was written of the constant {}{}", *unknown.begin(),
      unknown.size() > 1 ? fmt::format(" and of {} more", unknown.size() - 1) : ""));
}

}  // namespace cudatap::ordering
