#include "cmd/check/suppression.h"

#include <algorithm>

#include "cmd/check/check.h"
#include "cmd/diff/ignore_filter.h"

namespace cudatap::check {
namespace {

// The argument or constant that the finding is about, or null.
const types::Variable* variable_of(const types::TypedRun& typed, const findings::Finding& finding,
                                   bool constant) {
  const run::Id kernel = kernel_of(typed.run(), finding);
  if (kernel == run_file::kNoId) return nullptr;
  if (constant) {
    const auto& constants = typed.constants(typed.run().kernels[kernel].module);
    const auto found = std::ranges::find(constants, finding.symbol, &types::Variable::name);
    return found == constants.end() ? nullptr : &*found;
  }
  const std::vector<types::Variable>& arguments = typed.arguments(kernel);
  return finding.argument && *finding.argument < arguments.size() ? &arguments[*finding.argument]
                                                                  : nullptr;
}

bool selects(const diff::Selector& selector, const types::TypedRun& typed,
             const findings::Finding& finding) {
  const types::Variable* variable = variable_of(typed, finding, selector.is_constant);
  const bool is_named = selector.is_constant ? selector.name == finding.symbol
                        : selector.number    ? selector.number == finding.argument
                                          : variable != nullptr && selector.name == variable->name;
  if (!is_named || (!selector.at && selector.path.empty())) return is_named;
  if (variable == nullptr || !finding.offset) return false;
  const auto bits = diff::bits_of(selector, *variable);
  const uint64_t bit = uint64_t{*finding.offset} * 8;
  return bits && bit >= bits->first && bit < bits->second;
}

bool names(const diff::IgnoreRule& rule, const types::TypedRun& typed,
           const findings::Finding& finding) {
  using diff::Topic;
  const bool applies = rule.topic == Topic::finding
                           ? rule.kind == finding.kind
                           : rule.topic == Topic::kernel || rule.topic == Topic::argument ||
                                 rule.topic == Topic::constant;
  // The rules that quieten a kernel in a diff must not pass its crash.
  const bool is_grave = finding.kind == "fault" || finding.kind == "hang";
  if (!applies || (is_grave && rule.topic != Topic::finding)) return false;
  const run::Id kernel = kernel_of(typed.run(), finding);
  if (rule.kernels &&
      (kernel == run_file::kNoId || !rule.is_for(typed.run().kernels[kernel].name))) {
    return false;
  }
  return !rule.selector || selects(*rule.selector, typed, finding);
}

}  // namespace

std::vector<uint64_t> suppress(const types::TypedRun& typed, const diff::IgnoreRules& rules,
                               std::vector<findings::Finding>& all) {
  std::vector<uint64_t> counts(rules.all().size());
  std::erase_if(all, [&](const findings::Finding& finding) {
    for (size_t i = 0; i < counts.size(); ++i) {
      if (!names(rules.all()[i], typed, finding)) continue;
      ++counts[i];
      return true;
    }
    return false;
  });
  return counts;
}

}  // namespace cudatap::check
