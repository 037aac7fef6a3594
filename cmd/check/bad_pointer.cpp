#include "cmd/check/bad_pointer.h"

namespace cudatap::check {
namespace {

using run_file::kNoId;

// Up to these sizes in bytes, the arguments of a kernel, a closure and another struct mostly have
// nothing optional in them. Larger ones have members that only some modes set or use.
constexpr uint32_t kFewArguments = 64;
constexpr uint32_t kSmallClosure = 128;
constexpr uint32_t kSmallStruct = 32;

bool is_small(const types::Variable& variable) {
  return variable.size <= (is_closure(variable) ? kSmallClosure : kSmallStruct);
}

// Whether the word is a pointer that the program has set, as far as can be told.
bool is_meant(const BadPointer& bad) {
  if (bad.word.trust != Trust::likely) return bad.word.trust == Trust::sure;
  // A reserved range may be so large and so low that two small numbers side by side fall into it.
  return is_small(bad.variable) && bad.flaw.kind != Flaw::Kind::unmapped;
}

}  // namespace

bool may_take_host_scalars(std::string_view mangled_name) {
  static constexpr std::string_view kParts[] = {"cublas", "cusparse", "gemm_largek", "magma_"};
  return std::ranges::any_of(kParts, [mangled_name](std::string_view part) {
    return mangled_name.find(part) != std::string_view::npos;
  });
}

bool is_closure(const types::Variable& variable) {
  return variable.type->name.find("lambda") != std::string::npos;
}

// The less is known of a word, the more has to be known against its launch.
bool is_worth_telling(const BadPointer& bad) {
  const PointerWord& word = bad.word;
  if (bad.flaw.kind == Flaw::Kind::unknown) {
    return bad.fate == Fate::faulted && word.trust == Trust::sure;
  }
  const bool is_plausible = is_meant(bad) || word.is_typed || is_small(bad.variable);
  if (bad.fate == Fate::faulted) {
    return is_plausible || (word.trust == Trust::likely && bad.flaw.kind != Flaw::Kind::unmapped);
  }
  if (bad.is_habit) return false;
  if (bad.fate == Fate::in_flight_at_fault && is_plausible) return true;
  if (bad.flaw.is_doubtful) return false;
  if (bad.flaw.may_pass) return word.trust != Trust::possible;
  if (!is_meant(bad)) return false;
  const bool is_simple = bad.is_constant || bad.launch.params_size <= kFewArguments;
  // An access would have faulted. So this launch made none, though the next may.
  if (bad.fate == Fate::finished) return is_simple && word.is_named;
  return is_simple || word.is_typed;
}

findings::Certainty certainty_of(const BadPointer& bad) {
  const bool is_certain = bad.fate == Fate::faulted && is_meant(bad) && !bad.is_habit &&
                          !bad.flaw.is_doubtful && bad.flaw.kind != Flaw::Kind::unknown;
  return is_certain ? findings::Certainty::certain : findings::Certainty::suspicion;
}

std::string_view kind_of(const BadPointer& bad) {
  static constexpr std::string_view kKinds[] = {"host-pointer",         "freed-pointer",
                                                "unmapped-pointer",     "no-access-pointer",
                                                "other-device-pointer", "unknown-pointer"};
  if (bad.flaw.kind == Flaw::Kind::freed && bad.launch.node != kNoId && !bad.is_constant) {
    return "graph-freed-pointer";
  }
  return kKinds[static_cast<size_t>(bad.flaw.kind)];
}

}  // namespace cudatap::check
