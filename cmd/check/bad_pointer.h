// A word that holds a bad address, and how much that says.
#pragma once

#include "cmd/check/memory_state.h"
#include "cmd/check/pointer_words.h"
#include "cmd/findings/finding.h"

namespace cudatap::check {

// What is known of how a launch ended.
enum class Fate : uint8_t { finished, unseen, in_flight_at_fault, faulted };

struct BadPointer {
  const run_file::Launch& launch;
  const run_file::Bank& bank;
  const types::Variable& variable;
  PointerWord word;
  bool is_constant;
  Flaw flaw;
  Fate fate;
  // The kernel is known to take such addresses without using them.
  bool is_habit = false;
};

// NVIDIA's libraries hand their kernels the host addresses of alpha and beta, beside the values and
// a flag that says which to use.
bool may_take_host_scalars(std::string_view mangled_name);
bool is_closure(const types::Variable& variable);

bool is_worth_telling(const BadPointer& bad);
findings::Certainty certainty_of(const BadPointer& bad);
std::string_view kind_of(const BadPointer& bad);

}  // namespace cudatap::check
