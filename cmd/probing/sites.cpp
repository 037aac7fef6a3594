#include "cmd/probing/sites.h"

#include "cmd/types/field.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/cubin/cubin.h"

namespace cudatap::probing {
namespace {

constexpr size_t kMostNamesOfAConstant = 4;

std::string names_in(const banks::Explanation& explanation) {
  using Kind = banks::Entry::Kind;
  std::string names;
  size_t count = 0;
  for (const banks::Entry& entry : explanation.entries) {
    if (entry.kind == Kind::padding || entry.kind == Kind::unlisted) continue;
    if (++count > kMostNamesOfAConstant) return names + ", ...";
    if (!names.empty()) names += ", ";
    names += entry.part ? entry.part->name + " of " + entry.name : entry.name;
  }
  return names;
}

uint32_t words_of(const std::vector<computation::NodeRef>& trees) {
  uint32_t words = 0;
  for (const computation::NodeRef& tree : trees) words += computation::logged_words(*tree);
  return words;
}

std::string function_at(const decoding::Kernel& code, const decoding::Routine& routine,
                        uint32_t offset) {
  const decoding::Routine::Function* innermost = nullptr;
  for (const decoding::Routine::Function& function : routine.functions) {
    if (offset < function.begin || offset >= function.end) continue;
    if (innermost == nullptr || function.begin > innermost->begin) innermost = &function;
  }
  if (innermost == nullptr || innermost->name == code.name) return "";
  return sass::Function{innermost->name}.readable_name();
}

}  // namespace

ProbedKernel::ProbedKernel(std::unique_ptr<const ChosenKernel> described)
    : described_(std::move(described)) {}

const std::string& ProbedKernel::name() const {
  return described_->typed().kernel_name(described_->kernel());
}

const std::string& ProbedKernel::mangled_name() const {
  return described_->typed().run().kernels[described_->kernel()].name;
}

const std::string& ProbedKernel::constant_name(uint8_t bank, uint32_t offset, uint32_t size) const {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] =
      constant_names_.try_emplace({bank, std::min(offset, uint32_t{kBankSize}), size});
  if (!is_new || offset >= kBankSize) return known->second;
  try {
    if (!banks_) {
      banks_ = std::make_unique<banks::BankMap>(described_->typed(), described_->kernel(), nullptr,
                                                nullptr);
    }
    known->second = names_in(banks_->explain({.bank = bank, .offset = offset, .width = size}));
  } catch (const Error&) {
    // The banks are unknown, and the value goes without a name.
  }
  return known->second;
}

const run::Type* ProbedKernel::constant_type(uint8_t bank, uint32_t offset, uint32_t size) const {
  if (bank != run::kParameterBank && bank != run::kConstantBank) return nullptr;
  const types::TypedRun& typed = described_->typed();
  const run::Id kernel = described_->kernel();
  for (const types::Variable& variable :
       bank == run::kParameterBank ? typed.arguments(kernel)
                                   : typed.constants(typed.run().kernels[kernel].module)) {
    const uint32_t at = offset - variable.bank_offset.value_or(0);
    if (!variable.bank_offset || at >= variable.size) continue;
    const std::optional<types::Field> field = types::scalar_with_bit(variable, uint64_t{at} * 8);
    const bool is_whole = field && field->at == at && field->size == size && field->bit_size == 0;
    return is_whole ? field->type : nullptr;
  }
  return nullptr;
}

RecordShape Site::shape() const {
  const uint32_t first_part =
      probe_log::chunks_for(sizeof(probe_log::RecordStart) / sizeof(uint32_t) + words_before);
  const uint32_t whole = first_part + probe_log::chunks_for(words_after);
  if (whole > probe_log::kMostChunks) return {};
  return {static_cast<uint8_t>(first_part), static_cast<uint8_t>(whole)};
}

std::vector<Site> sites_of(probe_plan::Plan& plan, const decoding::Kernel& code,
                           const std::shared_ptr<const ProbedKernel>& kernel) {
  std::vector<Site> sites;
  sites.reserve(plan.sites.size());
  for (size_t i = 0; i < plan.sites.size(); ++i) {
    const patching::Site& site = plan.sites[i];
    const decoding::Routine& routine = code.routines[site.routine];
    const sass::Instruction& listed = routine.instructions[site.instruction].listed;
    sites.push_back({.kernel = kernel,
                     .function = function_at(code, routine, listed.offset),
                     .offset = listed.offset,
                     .instruction = listed.text,
                     .source = listed.source,
                     .planned = std::move(plan.planned[i]),
                     .breaks = site.breaks,
                     .words_before = words_of(site.before),
                     .words_after = words_of(site.after)});
  }
  return sites;
}

uint32_t Sites::add(std::vector<Site> sites) {
  constexpr size_t kMost = probe_log::kMostSites - kFirstSite;
  const std::lock_guard lock(mutex_);
  const auto first = static_cast<uint32_t>(sites_.size());
  if (sites.size() > kMost - first) {
    throw Error("a run can have " + count_of(kMost, "site") + ": narrow --kernel or --at");
  }
  for (Site& site : sites) {
    site.number = static_cast<uint32_t>(sites_.size());
    sites_.push_back(std::make_unique<Site>(std::move(site)));
  }
  return kFirstSite + first;
}

void Sites::update(std::vector<const Site*>& known) const {
  const std::lock_guard lock(mutex_);
  while (known.size() < sites_.size()) known.push_back(sites_[known.size()].get());
}

}  // namespace cudatap::probing
