#include "cmd/diff/ignore_filter.h"

#include <algorithm>

#include "cmd/diff/content_places.h"
#include "cmd/types/field.h"
#include "cmd/types/value.h"
#include "common/base/error.h"

namespace cudatap::diff {
namespace {

std::optional<uint32_t> attribute_named(const run_file::Run& run, const std::string& name) {
  for (const run_file::LaunchDetails& details : run.details) {
    for (const run::Attribute& attribute : details.attributes) {
      if (types::attribute_name(attribute) == name) return attribute.id;
    }
  }
  return std::nullopt;
}

}  // namespace

std::span<const IgnoreRule> rules_in_force(const Options& options) {
  if (options.rules == nullptr || options.strict) return {};
  return options.rules->all();
}

std::optional<std::pair<uint64_t, uint64_t>> bits_of(const Selector& selector,
                                                     const types::Variable& variable) {
  if (selector.at) {
    if (*selector.at >= variable.size) return std::nullopt;
    const uint64_t end = std::min(variable.size, selector.end.value_or(*selector.at + 1));
    return std::pair(uint64_t{*selector.at} * 8, end * 8);
  }
  try {
    const types::Field field = types::find_field(variable, selector.path);
    return std::pair(field.first_bit(), field.end_bit());
  } catch (const Error&) {
    return std::nullopt;
  }
}

IgnoreFilter::IgnoreFilter(const Side& side) {
  const std::span<const IgnoreRule> rules = rules_in_force(side.options());
  if (rules.empty()) return;
  targets_.resize(side.run().kernels.size());
  for (const IgnoreRule& rule : rules) {
    const std::optional<uint32_t> id =
        rule.topic == Topic::attribute ? attribute_named(side.run(), rule.attribute) : 0;
    // Whether a rule of `check` is of use, only `check` can tell.
    bool is_used = rule.topic == Topic::finding;
    for (const run::Kernel& kernel : side.run().kernels) {
      if (!id || !rule.is_for(kernel.name)) continue;
      std::vector<Target>& targets = targets_[kernel.id];
      if (rule.selector) {
        add_variables(side, kernel, rule);
      } else {
        targets.push_back({.rule = &rule, .id = *id});
      }
      is_used = is_used || (!targets.empty() && targets.back().rule == &rule);
    }
    is_used_.push_back(is_used);
  }
}

void IgnoreFilter::add_variables(const Side& side, const run::Kernel& kernel,
                                 const IgnoreRule& rule) {
  const Selector& selector = *rule.selector;
  const std::vector<types::Variable>& variables = selector.is_constant
                                                      ? side.typed().constants(kernel.module)
                                                      : side.typed().arguments(kernel.id);
  for (uint32_t i = 0; i < variables.size(); ++i) {
    if (selector.number ? *selector.number != i : selector.name != variables[i].name) continue;
    if (const auto bits = bits_of(selector, variables[i])) {
      targets_[kernel.id].push_back({&rule, &variables[i], bits->first, bits->second});
    }
  }
}

bool IgnoreFilter::has(Topic topic, Id kernel) const {
  return !targets_.empty() && std::ranges::any_of(targets_[kernel], [topic](const Target& target) {
    return target.rule->topic == topic;
  });
}

bool IgnoreFilter::names_part(const Target& target, const Finding& finding) {
  const Selector& selector = *target.rule->selector;
  if (finding.variable != target.variable) return false;
  if (!finding.is_of_value()) return !selector.at && selector.path.empty();
  const Piece piece = finding.piece;
  if (selector.at && !selector.end) return *selector.at - piece.at < piece.size;
  for (uint32_t at = piece.at; at < piece.at + piece.size; ++at) {
    if (finding.differs_at(at) && uint64_t{at} * 8 >= target.end_bit) return false;
  }
  return piece.first_difference >= target.first_bit && piece.first_difference < target.end_bit;
}

bool IgnoreFilter::names_buffer(const Target& target, const Finding& finding) {
  if (target.variable == nullptr) return true;
  if (target.rule->selector->is_constant != ((finding.index & kAmongConstants) != 0)) return false;
  const uint64_t bit = uint64_t{(finding.index & ~kAmongConstants) - target.variable->offset} * 8;
  return bit >= target.first_bit && bit < target.end_bit;
}

bool IgnoreFilter::names(Id kernel, const Finding& finding) const {
  if (targets_.empty()) return false;
  const Aspect what = finding.what;
  return std::ranges::any_of(targets_[kernel], [&](const Target& target) {
    switch (target.rule->topic) {
      case Topic::grid:
        return what == Aspect::grid;
      case Topic::block:
        return what == Aspect::block;
      case Topic::shared:
        return what == Aspect::shared;
      case Topic::cooperative:
        return what == Aspect::cooperative;
      case Topic::device:
        return what == Aspect::device;
      case Topic::stream:
        return what == Aspect::stream;
      case Topic::result:
        return what == Aspect::result;
      case Topic::attribute:
        return what == Aspect::attribute && finding.index == target.id;
      case Topic::argument:
      case Topic::constant:
        return names_part(target, finding);
      case Topic::input:
        return what == Aspect::input && names_buffer(target, finding);
      case Topic::output:
        return what == Aspect::output && names_buffer(target, finding);
      case Topic::buffer:
        return what >= Aspect::input && names_buffer(target, finding);
      default:
        return false;
    }
  });
}

void IgnoreFilter::mark_arguments(Id kernel, std::vector<uint8_t>& bytes) const {
  if (targets_.empty()) return;
  for (const Target& target : targets_[kernel]) {
    if (target.rule->topic != Topic::argument) continue;
    const uint64_t end = target.variable->offset + (target.end_bit + 7) / 8;
    bytes.resize(std::max(bytes.size(), end));
    for (uint64_t at = target.variable->offset + target.first_bit / 8; at < end; ++at)
      bytes[at] = 1;
  }
}

}  // namespace cudatap::diff
