// What the rules of ignore files name in one run.
#pragma once

#include <span>
#include <vector>

#include "cmd/diff/finding.h"
#include "cmd/diff/ignore_rules.h"

namespace cudatap::diff {

// None with --strict.
std::span<const IgnoreRule> rules_in_force(const Options& options);

// The first bit of the part that `selector` names, and its end. Empty if there is no such part.
std::optional<std::pair<uint64_t, uint64_t>> bits_of(const Selector& selector,
                                                     const types::Variable& variable);

class IgnoreFilter {
 public:
  // With no rules, or with --strict, it names nothing.
  explicit IgnoreFilter(const Side& side);

  // Whether a rule of that topic is for the kernel.
  bool has(Topic topic, Id kernel) const;
  // `finding` is as this run sees it, in a launch of `kernel`.
  bool names(Id kernel, const Finding& finding) const;
  // Sets the entries for the bytes of the kernel's parameters that are named.
  void mark_arguments(Id kernel, std::vector<uint8_t>& bytes) const;
  // Whether the rule with this index names anything here.
  bool has_use_for(size_t rule) const { return is_used_[rule]; }

 private:
  struct Target {
    const IgnoreRule* rule;
    // With a selector: the variable, and its bits that are meant.
    const types::Variable* variable = nullptr;
    uint64_t first_bit = 0;
    uint64_t end_bit = 0;
    // For an attribute.
    uint32_t id = 0;
  };

  static bool names_part(const Target& target, const Finding& finding);
  static bool names_buffer(const Target& target, const Finding& finding);
  void add_variables(const Side& side, const run::Kernel& kernel, const IgnoreRule& rule);

  // By kernel. Empty where there are no rules.
  std::vector<std::vector<Target>> targets_;
  std::vector<bool> is_used_;
};

}  // namespace cudatap::diff
