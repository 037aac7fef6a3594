#include "cmd/diff/code_comparison.h"

#include <fmt/core.h>

#include <set>

#include "cmd/wording/counts.h"

namespace cudatap::diff {

CodeRelation relation_of_code(const run_file::Run& a, run::Id kernel_a, const run_file::Run& b,
                              run::Id kernel_b) {
  const run::Kernel& x = a.kernels[kernel_a];
  const run::Kernel& y = b.kernels[kernel_b];
  if (x.code.empty() || y.code.empty()) return CodeRelation::unhashed;
  if ((a.modules[x.module].source == CodeSource::ptx) !=
      (b.modules[y.module].source == CodeSource::ptx)) {
    return CodeRelation::of_two_kinds;
  }
  return x.code == y.code ? CodeRelation::same : CodeRelation::other;
}

void compare_code(const types::TypedRun& a, const types::TypedRun& b, const KernelPairs& kernels,
                  Comparison& result) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, size_t> changes;
  std::set<std::string_view> unhashed;
  std::set<std::string_view> of_two_kinds;
  std::set<std::string_view> parents;
  for (const auto& [ids, launches] : kernels) {
    const run::Kernel& x = a.run().kernels[ids.first];
    const run::Kernel& y = b.run().kernels[ids.second];
    const std::string& name = a.kernel_name(x.id);
    if (x.launches_kernels || y.launches_kernels) parents.insert(name);
    const CodeRelation relation = relation_of_code(a.run(), x.id, b.run(), y.id);
    if (relation == CodeRelation::unhashed) {
      unhashed.insert(name);
    } else if (relation == CodeRelation::of_two_kinds) {
      of_two_kinds.insert(name);
    } else if (relation == CodeRelation::other) {
      const auto [entry, is_new] = changes.try_emplace({name, x.code, y.code}, changes.size());
      if (is_new) result.code_changes.push_back({name, x.code, y.code});
      result.code_changes[entry->second].launches += launches;
    }
  }
  if (!unhashed.empty()) {
    result.notes.push_back(fmt::format("not compared: the code of {}, of which a run has no hash",
                                       count_of(unhashed.size(), "kernel")));
  }
  if (!of_two_kinds.empty()) {
    result.notes.push_back(
        fmt::format("not compared: the code of {}, of which one run saw only the PTX",
                    count_of(of_two_kinds.size(), "kernel")));
  }
  if (!parents.empty()) {
    result.notes.push_back(
        fmt::format("not compared: the launches that {} may make from the device",
                    count_of(parents.size(), "kernel")));
  }
  unhashed.merge(of_two_kinds);
  result.totals.kernels_with_code_not_compared = unhashed.size();
}

}  // namespace cudatap::diff
