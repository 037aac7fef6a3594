#include "cmd/diff/ignore_suggestions.h"

#include <set>

namespace cudatap::diff {
namespace {

// It matches that name and no other.
std::string in_kernel(const std::string& name) {
  constexpr std::string_view kSpecial = R"(\.[(){*+?|^$)";
  std::string text = " in ^";
  for (const char each : name) {
    if (kSpecial.find(each) != std::string_view::npos) text += '\\';
    text += each;
  }
  return text + '$';
}

// A name outlasts a change of the layout, which a number and an offset do not.
std::string subject_of(const Change& change) {
  const bool has_name = !change.path.empty() && change.path.find('+') == std::string::npos &&
                        change.path.find_first_of(".[") != 0 &&
                        change.path.find_first_of(" <:") == std::string::npos;
  if (!has_name || (change.kind != ChangeKind::argument && change.kind != ChangeKind::constant)) {
    return change.name;
  }
  return (change.argument ? "argument " : "constant ") + change.path;
}

std::vector<std::string> rules_for_change(const std::string& kernel, const Change& change) {
  switch (change.kind) {
    case ChangeKind::exit:
    case ChangeKind::repeats:
      return {change.name};
    case ChangeKind::kernel:
      return {"launch" + in_kernel(kernel), "launch" + in_kernel(change.b.value_or(""))};
    case ChangeKind::constant:
      // All kernels of the module see it.
      return {subject_of(change)};
    default:
      return {subject_of(change) + in_kernel(kernel)};
  }
}

}  // namespace

std::vector<std::string> rules_for(const Comparison& comparison) {
  std::vector<std::string> rules;
  std::set<std::string> known;
  for (const Difference& difference : comparison.differences) {
    for (const Change& change : difference.changes) {
      // A rule for the cause covers the results.
      const ChangeKind cause = difference.changes.front().kind;
      if (change.kind == ChangeKind::output && cause != ChangeKind::output) continue;
      for (std::string& rule : rules_for_change(difference.kernel, change)) {
        if (known.insert(rule).second) rules.push_back(std::move(rule));
      }
    }
  }
  return rules;
}

}  // namespace cudatap::diff
