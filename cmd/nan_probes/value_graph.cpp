#include "cmd/nan_probes/value_graph.h"

#include <numeric>

namespace cudatap::nan_probes {

ValueId ValueGraph::add(Kind kind, Forms forms, std::vector<ValueId> inputs) {
  values_.push_back(
      {.kind = kind, .forms = forms, .near_forms = forms, .inputs = std::move(inputs)});
  return static_cast<ValueId>(values_.size() - 1);
}

void ValueGraph::use(ValueId value, Forms as) {
  values_[value].near_uses |= as;
  values_[value].uses |= as;
}

void ValueGraph::spread_forms(Forms Value::*forms, bool through_memory) {
  std::vector<std::vector<ValueId>> copies(values_.size());
  for (ValueId id = 0; id < values_.size(); ++id) {
    const Kind kind = values_[id].kind;
    if (kind == Kind::computed || (kind == Kind::memory && !through_memory)) continue;
    for (const ValueId input : values_[id].inputs) copies[input].push_back(id);
  }
  std::vector<ValueId> open(values_.size());
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty()) {
    const ValueId id = open.back();
    open.pop_back();
    for (const ValueId copy : copies[id]) {
      const Forms passed = values_[copy].kind == Kind::real ? kAnyTop | kRest : UINT8_MAX;
      const Forms news = values_[id].*forms & passed & ~(values_[copy].*forms);
      if (news == 0) continue;
      values_[copy].*forms |= news;
      open.push_back(copy);
    }
  }
}

void ValueGraph::spread_uses(Forms Value::*uses, bool through_memory) {
  std::vector<ValueId> open(values_.size());
  std::iota(open.begin(), open.end(), 0);
  while (!open.empty()) {
    const Value& value = values_[open.back()];
    open.pop_back();
    if (value.kind == Kind::computed || (value.kind == Kind::memory && !through_memory)) continue;
    for (const ValueId input : value.inputs) {
      if ((value.*uses & ~(values_[input].*uses)) == 0) continue;
      values_[input].*uses |= value.*uses;
      open.push_back(input);
    }
  }
}

void ValueGraph::settle() {
  spread_forms(&Value::near_forms, false);
  spread_forms(&Value::forms, true);
  spread_uses(&Value::near_uses, false);
  spread_uses(&Value::uses, true);
}

std::vector<bool> ValueGraph::leading_to(std::span<const ValueId> ends) const {
  std::vector<bool> leads(values_.size());
  for (std::vector<ValueId> open(ends.begin(), ends.end()); !open.empty();) {
    const ValueId id = open.back();
    open.pop_back();
    if (leads[id] || id == kNothing) continue;
    leads[id] = true;
    open.insert(open.end(), values_[id].inputs.begin(), values_[id].inputs.end());
  }
  return leads;
}

}  // namespace cudatap::nan_probes
