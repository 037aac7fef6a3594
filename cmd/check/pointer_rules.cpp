#include "cmd/check/pointer_rules.h"

#include <set>

#include "cmd/check/pointer_wording.h"
#include "cmd/check/repeats.h"
#include "cmd/run_file/faults.h"
#include "cmd/run_file/host_memory.h"

namespace cudatap::check {
namespace {

using run_file::Bank;
using run_file::kNoId;
using run_file::Launch;

// Below this, a word without a type is more likely a number than an address.
constexpr uint64_t kLeastUntypedAddress = uint64_t{1} << 32;

class PointerRules {
 public:
  PointerRules(const findings::Subject& subject, const faults::Endings& endings,
               findings::Findings& found)
      : typed_(subject.typed),
        run_(subject.run),
        endings_(endings),
        memory_(run_),
        repeats_(found),
        kernels_(run_.kernels.size()) {}

  void check_all() {
    const std::vector<run_file::Timeline::Step>& steps = run_.timeline->steps;
    for (size_t i = 0; i < steps.size(); ++i) {
      memory_.advance(i);
      if (steps[i].kind != run_file::Timeline::Kind::launch) continue;
      const Launch* launch = run_.find_launch(steps[i].index);
      if (launch != nullptr && run_file::was_accepted(run_, *launch)) check(*launch);
    }
  }

 private:
  struct Suspect {
    const PointerWord* word;
    Flaw flaw;
  };
  struct OfKernel {
    OfKernel(const types::TypedRun& typed, run::Id kernel)
        : use(typed.run().kernels[kernel]),
          arguments(argument_words(typed, kernel, use)),
          takes_host_scalars(may_take_host_scalars(typed.run().kernels[kernel].name)) {}

    run_file::ParameterUse use;
    std::vector<PointerWord> arguments;
    bool takes_host_scalars;
    // A bank of constants may be large, and seldom changes. So each list is kept for as long as
    // what it follows from: the kernel, the bank, and the state of memory.
    std::optional<std::vector<PointerWord>> constants;
    run::Id bank = kNoId;
    std::vector<const PointerWord*> addresses;
    uint64_t version = 0;
    std::vector<Suspect> suspects;
  };

  void check(const Launch& launch) {
    std::unique_ptr<OfKernel>& kernel = kernels_[launch.kernel];
    if (!kernel) kernel = std::make_unique<OfKernel>(typed_, launch.kernel);
    check_arguments(launch, *kernel);
    if (launch.constants != kNoId) check_constants(launch, *kernel);
  }

  std::optional<Flaw> flaw_of(const Launch& launch, const Bank& bank,
                              const PointerWord& word) const {
    const uint64_t address = bank.word_at(word.at);
    if (address == 0) return std::nullopt;
    const run_file::Pointer* pointer = bank.pointer_at(word.at);
    if (pointer == nullptr && !word.is_typed && address < kLeastUntypedAddress) return std::nullopt;
    const std::optional<Flaw> flaw = memory_.flaw_at(launch, address, pointer);
    return flaw && flaw->kind == Flaw::Kind::unknown && !word.is_typed ? std::nullopt : flaw;
  }

  void check_arguments(const Launch& launch, const OfKernel& kernel) {
    const Bank bank = launch.params();
    bool knows_slots = false;
    for (const PointerWord& word : kernel.arguments) {
      const std::optional<Flaw> flaw = flaw_of(launch, bank, word);
      if (!flaw) continue;
      if (!std::exchange(knows_slots, true)) kernel.use.find_unused_slots(launch, unused_);
      const auto slot = std::ranges::upper_bound(unused_, word.at, {}, &run_file::ByteRange::end);
      if (slot != unused_.end() && slot->begin < word.at + run_file::kAddressSize) continue;
      judge(launch, bank, kernel.arguments, word, false, *flaw);
    }
  }

  void check_constants(const Launch& launch, OfKernel& kernel) {
    const Bank& bank = run_.constant_banks[launch.constants];
    if (!kernel.constants) kernel.constants = constant_words(typed_, launch.kernel);
    const bool is_new = std::exchange(kernel.bank, launch.constants) != launch.constants;
    if (is_new) {
      kernel.addresses.clear();
      for (const PointerWord& word : *kernel.constants) {
        if (bank.pointer_at(word.at) != nullptr || flaw_of(launch, bank, word)) {
          kernel.addresses.push_back(&word);
        }
      }
    }
    if (std::exchange(kernel.version, memory_.version()) != memory_.version() || is_new) {
      kernel.suspects.clear();
      for (const PointerWord* word : kernel.addresses) {
        if (const auto flaw = flaw_of(launch, bank, *word))
          kernel.suspects.push_back({word, *flaw});
      }
    }
    for (const Suspect& suspect : kernel.suspects) {
      judge(launch, bank, *kernel.constants, *suspect.word, true, suspect.flaw);
    }
  }

  Fate fate_of(const Launch& launch) const {
    if (std::ranges::count(endings_.faulted, launch.n) != 0) return Fate::faulted;
    if (!std::ranges::binary_search(endings_.unseen, launch.n)) return Fate::finished;
    return endings_.has_fault && endings_.faulted.empty() ? Fate::in_flight_at_fault : Fate::unseen;
  }

  void judge(const Launch& launch, const Bank& bank, std::span<const PointerWord> words,
             const PointerWord& word, bool is_constant, Flaw flaw) {
    const std::vector<types::Variable>& variables =
        is_constant ? typed_.constants(run_.module_of(launch).id) : typed_.arguments(launch.kernel);
    const std::string& name = run_.kernels[launch.kernel].name;
    const uint64_t place = uint64_t{word.at} << 1 | (is_constant ? 1U : 0U);
    BadPointer bad{launch,      bank, variables[word.variable], word,
                   is_constant, flaw, fate_of(launch)};
    const auto habit = std::tuple(launch.kernel, place, flaw.kind);
    bad.is_habit = flaw.kind == Flaw::Kind::host && kernels_[launch.kernel]->takes_host_scalars;
    bad.is_habit = bad.is_habit || habits_.contains(habit);
    if (!is_worth_telling(bad)) {
      if (bad.fate == Fate::finished && !flaw.may_pass && !bad.is_habit) habits_.insert(habit);
      return;
    }
    if (is_past_count(bad.variable, bank, words, word)) bad.word.trust = Trust::possible;
    const run_file::Pointer* pointer = bank.pointer_at(word.at);
    if (pointer != nullptr && pointer->end_of != kNoId &&
        memory_.free_of(pointer->end_of) == nullptr &&
        is_end_of_range(run_, variables, bank, word, pointer->end_of)) {
      bad.flaw.is_doubtful = true;
    }
    if (!is_worth_telling(bad)) return;
    // The launch that faulted has a finding of its own.
    const uint64_t which = place << 1 | (bad.fate == Fate::faulted ? 1U : 0U);
    repeats_.add({name, launch.site, kind_of(bad), which},
                 [&] { return finding_of(run_, memory_, bad); });
  }

  const types::TypedRun& typed_;
  const run_file::Run& run_;
  const faults::Endings& endings_;
  MemoryState memory_;
  Repeats repeats_;
  std::vector<std::unique_ptr<OfKernel>> kernels_;
  // The words of kernels that were bad in this way in a launch that ended well.
  std::set<std::tuple<run::Id, uint64_t, Flaw::Kind>> habits_;
  std::vector<run_file::ByteRange> unused_;
};

void note_unchecked(const run_file::Run& run, std::vector<std::string>& unchecked) {
  const std::map<run::Id, bool>& devices = run_file::limits_of(run).pageable_memory_access;
  bool lacks_host_memory = false;
  bool lacks_device = false;
  for (const Launch& launch : run.launches) {
    if (launch.result != 0) continue;
    lacks_host_memory = lacks_host_memory || run_file::host_memory_of(run, launch).ranges.empty();
    lacks_device = lacks_device || !devices.contains(run.module_of(launch).context);
  }
  if (lacks_host_memory) {
    unchecked.emplace_back("pointers to host memory: the run does not tell where that was");
  }
  const bool needs_access = std::ranges::any_of(run.allocations, [&](const run::Allocation& each) {
    return each.kind == AllocationKind::reserved ||
           run.contexts[each.context].device != run.contexts[run.allocations[0].context].device;
  });
  if (lacks_device && needs_access) {
    unchecked.emplace_back(
        "peer access and access to mappings: the run does not tell what its devices could reach");
  }
}

}  // namespace

void find_bad_pointers(const findings::Subject& subject, const faults::Endings& endings,
                       findings::Findings& found) {
  PointerRules(subject, endings, found).check_all();
  note_unchecked(subject.run, found.unchecked);
}

}  // namespace cudatap::check
