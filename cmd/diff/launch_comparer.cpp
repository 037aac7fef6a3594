#include "cmd/diff/launch_comparer.h"

#include <algorithm>
#include <map>

#include "cmd/diff/configuration.h"
#include "cmd/diff/reading.h"

namespace cudatap::diff {
namespace {

constexpr size_t kBankPairsRemembered = 1024;
constexpr uint64_t kMismatchesRemembered = 1 << 20;

// The driver lets the last of two with one id win.
uint32_t find_attribute(const std::vector<run::Attribute>& attributes, uint32_t id) {
  for (size_t i = attributes.size(); i-- > 0;) {
    if (attributes[i].id == id) return static_cast<uint32_t>(i);
  }
  return kNoId;
}

// Padding that no code reads is harmless whatever its type.
bool padding_differs(const ReadValue& a, const ReadValue& b) {
  const Bytes x = a.bytes();
  const Bytes y = b.bytes();
  for (uint32_t at = 0; a.variable.has_padding() && at < x.size(); ++at) {
    const bool differs = (std::to_integer<unsigned>(x[at] ^ y[at]) & ~data_bits(a, b, at)) != 0;
    if (differs && !Leftovers(a, b).explain(at)) return true;
  }
  return false;
}

bool may_be_alike(const types::Variable& a, const types::Variable& b) {
  return a.size == b.size && (!a.is_typed() || !b.is_typed() || same_layout(*a.type, *b.type));
}

ReadValue argument_of(const Side& side, const run_file::Launch& launch, const run_file::Bank& bank,
                      uint32_t index, std::span<const run_file::ByteRange> unused_slots) {
  const types::Variable& variable = side.typed().arguments(launch.kernel)[index];
  return {{side.run(), variable, &bank},
          side.parameter_use(launch.kernel).of({variable.offset, variable.size}, unused_slots),
          host_memory_of(side.run(), launch)};
}

// The kernel whose code tells which constants the launch reads. kNoId where it may read any.
Id reader_of_constants(const run_file::Run& run, const run_file::Launch& launch) {
  const std::optional<run::BankLayout>& banks = run.kernels[launch.kernel].banks;
  const bool is_told = launch.constants != kNoId && banks && banks->constant_reads &&
                       !points_to_constants(run, launch, launch.params());
  return is_told ? launch.kernel : kNoId;
}

ReadValue constant_of(const run_file::Run& run, const run_file::Launch& launch,
                      const types::Variable& symbol, Id reader) {
  ReadValue value{
      {run, symbol, &run.constant_banks[launch.constants]}, {}, host_memory_of(run, launch)};
  if (reader != kNoId && symbol.bank_offset) {
    value.use = {&*run.kernels[reader].banks->constant_reads, {*symbol.bank_offset, symbol.size}};
  }
  return value;
}

}  // namespace

Findings& LaunchComparer::compare(Step step) {
  findings_.mismatches.clear();
  findings_.pointers_matched = findings_.addresses_not_compared = 0;
  findings_.ignored = {};
  findings_.has_doubtful_padding = findings_.has_excused_code = false;
  if (!step.is_pair()) {
    findings_.mismatches.add({Aspect::launch});
    return findings_;
  }
  const Launch& a = a_.launch(step.a);
  const Launch& b = b_.launch(step.b);
  if (a_.kernel_key(a) != b_.kernel_key(b)) {
    findings_.mismatches.add({Aspect::kernel});
    return findings_;
  }
  values_.start(a, b);
  compare_configuration(a, b);
  compare_arguments(a, b);
  compare_constants(a, b);
  const bool answer_lost = (!a.result && a_.cut_short()) || (!b.result && b_.cut_short());
  if (a.result != b.result && !answer_lost) findings_.mismatches.add({Aspect::result});
  return findings_;
}

void LaunchComparer::compare_configuration(const Launch& a, const Launch& b) {
  const auto check = [this](Aspect subject, const auto& x, const auto& y) {
    if (x != y) findings_.mismatches.add({subject});
  };
  check(Aspect::grid, a.grid, b.grid);
  check(Aspect::block, a.block, b.block);
  check(Aspect::shared, a.shared, b.shared);
  check(Aspect::cooperative, is_cooperative(a_.run(), a), is_cooperative(b_.run(), b));
  check(Aspect::device, a_.run().context_of(a).device, b_.run().context_of(b).device);
  if (a_.compares_streams()) {
    check(Aspect::stream, a_.run().streams[a.stream].kind, b_.run().streams[b.stream].kind);
  }
  compare_attributes(a, b);
}

void LaunchComparer::compare_attributes(const Launch& a, const Launch& b) {
  const run_file::LaunchDetails& of_a = a_.run().details[a.details];
  const run_file::LaunchDetails& of_b = b_.run().details[b.details];
  for (uint32_t i = 0; i < of_a.attributes.size(); ++i) {
    const run::Attribute& x = of_a.attributes[i];
    if (!a_.compares(x) || find_attribute(of_a.attributes, x.id) != i) continue;
    const uint32_t j = find_attribute(of_b.attributes, x.id);
    const Mismatch place{Aspect::attribute, Cause::value, i, j};
    if (j == kNoId) {
      findings_.mismatches.add(place);
      continue;
    }
    const run::Attribute& y = of_b.attributes[j];
    if (x.name.empty() || y.name.empty()) continue;
    if (x.fields != y.fields) {
      findings_.mismatches.add(place);
    } else {
      values_.compare({x.address.value_or(0), of_a.pointer_of_attribute(i)},
                      {y.address.value_or(0), of_b.pointer_of_attribute(j)}, place, findings_);
    }
  }
  for (uint32_t j = 0; j < of_b.attributes.size(); ++j) {
    const run::Attribute& y = of_b.attributes[j];
    if (b_.compares(y) && find_attribute(of_a.attributes, y.id) == kNoId) {
      findings_.mismatches.add({Aspect::attribute, Cause::value, kNoId, j});
    }
  }
}

const types::Variable& LaunchComparer::read_as(const types::Variable& own,
                                               const types::Variable& counterpart) {
  if (!could_borrow(own, counterpart)) return own;
  const std::pair key(&own, &counterpart);
  auto known = borrowed_.find(key);
  if (known == borrowed_.end())
    known = borrowed_.emplace(key, with_type_of(own, counterpart)).first;
  return known->second;
}

void LaunchComparer::compare_variables(const ReadValue& a, const ReadValue& b,
                                       const std::string& hash_a, const std::string& hash_b,
                                       const Mismatch& place, Findings& findings) {
  const ReadValue x{{a.run, read_as(a.variable, b.variable), a.bank}, a.use, a.host};
  const ReadValue y{{b.run, read_as(b.variable, a.variable), b.bank}, b.use, b.host};
  values_.compare(x, y, place, findings);
  // -g leaves the code as it is. So where the hashes agree, the types of one run hold for both.
  const bool borrows = &x.variable != &a.variable || &y.variable != &b.variable;
  if (borrows && (hash_a.empty() || hash_a != hash_b) && padding_differs(x, y)) {
    findings.has_doubtful_padding = true;
  }
}

void LaunchComparer::compare_arguments(const Launch& a, const Launch& b) {
  if (!a_.run().kernels[a.kernel].params || !b_.run().kernels[b.kernel].params) return;
  const std::vector<types::Variable>& of_a = a_.typed().arguments(a.kernel);
  const std::vector<types::Variable>& of_b = b_.typed().arguments(b.kernel);
  const run_file::Bank bank_a = a.params();
  const run_file::Bank bank_b = b.params();
  a_.parameter_use(a.kernel).find_unused_slots(a, unused_in_a_);
  b_.parameter_use(b.kernel).find_unused_slots(b, unused_in_b_);
  for (uint32_t i = 0; i < std::max(of_a.size(), of_b.size()); ++i) {
    const uint32_t in_a = i < of_a.size() ? i : kNoId;
    const uint32_t in_b = i < of_b.size() ? i : kNoId;
    const bool unreadable = a_.run().details[a.details].is_unreadable(i);
    const auto lacking = [i](const Side& side, const Launch& launch) {
      const types::Variable& argument = side.typed().arguments(launch.kernel)[i];
      return argument.size -
             side.run().details[launch.details].supplied_of(argument.offset, argument.size);
    };
    if (in_a != in_b || unreadable != b_.run().details[b.details].is_unreadable(i) ||
        (!unreadable && lacking(a_, a) != lacking(b_, b))) {
      findings_.mismatches.add({Aspect::argument, Cause::shape, in_a, in_b});
    } else if (!unreadable) {
      compare_variables(argument_of(a_, a, bank_a, i, unused_in_a_),
                        argument_of(b_, b, bank_b, i, unused_in_b_),
                        a_.run().kernels[a.kernel].code, b_.run().kernels[b.kernel].code,
                        {Aspect::argument, Cause::value, i, i}, findings_);
    }
  }
}

void LaunchComparer::compare_constants(const Launch& a, const Launch& b) {
  if (a.constants == kNoId && b.constants == kNoId) return;
  // What one side cannot read, or did not record, has nothing to be held against.
  if (a.constants == kNoId && a_.run().constant_use(a) != ConstantUse::none) return;
  if (b.constants == kNoId && b_.run().constant_use(b) != ConstantUse::none) return;
  if (values_.relinks() != relinks_seen_ || constant_findings_.size() > kBankPairsRemembered ||
      mismatches_remembered_ > kMismatchesRemembered) {
    constant_findings_.clear();
    mismatches_remembered_ = 0;
    relinks_seen_ = values_.relinks();
  }
  const Id reader_a = reader_of_constants(a_.run(), a);
  const Id reader_b = reader_of_constants(b_.run(), b);
  const auto [entry, is_new] =
      constant_findings_.try_emplace({a.constants, b.constants, reader_a, reader_b});
  if (is_new) {
    entry->second = compare_symbols(a, b, reader_a, reader_b);
    mismatches_remembered_ += entry->second.mismatches.count();
  }
  findings_.mismatches.set_constants(entry->second.mismatches);
  findings_.pointers_matched += entry->second.pointers_matched;
  findings_.addresses_not_compared += entry->second.addresses_not_compared;
  findings_.ignored += entry->second.ignored;
  findings_.has_doubtful_padding |= entry->second.has_doubtful_padding;
}

Findings LaunchComparer::compare_symbols(const Launch& a, const Launch& b, Id reader_a,
                                         Id reader_b) {
  // One constant may hold the address of another.
  if (reader_a != kNoId && points_to_constants(a_.run(), a, a_.run().constant_banks[a.constants])) {
    reader_a = kNoId;
  }
  if (reader_b != kNoId && points_to_constants(b_.run(), b, b_.run().constant_banks[b.constants])) {
    reader_b = kNoId;
  }
  const auto symbols_of = [](const Side& side, const Launch& launch) {
    if (launch.constants == kNoId) return std::span<const types::Variable>();
    return std::span(side.typed().constants(side.run().module_of(launch).id));
  };
  const std::span<const types::Variable> of_a = symbols_of(a_, a);
  const std::span<const types::Variable> of_b = symbols_of(b_, b);
  // Linked files may each have a static variable of one name. Those pair by layout, then in order.
  std::multimap<std::string_view, uint32_t> unmatched;
  for (uint32_t j = 0; j < of_b.size(); ++j) unmatched.emplace(of_b[j].name, j);
  std::vector<uint32_t> partners(of_a.size(), kNoId);
  for (const bool any_will_do : {false, true}) {
    for (uint32_t i = 0; i < of_a.size(); ++i) {
      if (partners[i] != kNoId) continue;
      const auto [first, last] = unmatched.equal_range(of_a[i].name);
      const auto other = std::find_if(first, last, [&](const auto& entry) {
        return any_will_do || may_be_alike(of_a[i], of_b[entry.second]);
      });
      if (other == last) continue;
      partners[i] = other->second;
      unmatched.erase(other);
    }
  }
  Findings findings;
  for (uint32_t i = 0; i < of_a.size(); ++i) {
    const uint32_t j = partners[i];
    if (j == kNoId) {
      findings.mismatches.add({Aspect::constant, Cause::shape, i, kNoId});
      continue;
    }
    compare_variables(constant_of(a_.run(), a, of_a[i], reader_a),
                      constant_of(b_.run(), b, of_b[j], reader_b), a_.run().module_of(a).cubin,
                      b_.run().module_of(b).cubin, {Aspect::constant, Cause::value, i, j},
                      findings);
  }
  for (const auto& entry : unmatched) {
    findings.mismatches.add({Aspect::constant, Cause::shape, kNoId, entry.second});
  }
  return findings;
}

}  // namespace cudatap::diff
