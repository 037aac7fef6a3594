// The words of a kernel's arguments and constants that it may take for pointers.
#pragma once

#include "cmd/run_file/byte_use.h"
#include "cmd/types/typed_run.h"

namespace cudatap::check {

// How well a word is known to hold what the program meant it to. Bytes that a program never set
// hold old addresses more often than not.
enum class Trust : uint8_t {
  // The code may reach it through an index, and it may be an unused slot.
  possible,
  // An untyped part of a struct, which the code reads as a whole.
  likely,
  // It has the type of a pointer, or is a whole argument.
  sure,
};

struct PointerWord {
  // In its bank.
  uint32_t at = 0;
  // The index of the argument or the constant.
  uint32_t variable = 0;
  Trust trust = Trust::possible;
  bool is_typed = false;
  // An instruction names it.
  bool is_named = false;
};

// They rise. Padding, doubles and what the code never reads are not among them.
std::vector<PointerWord> argument_words(const types::TypedRun& typed, run::Id kernel,
                                        const run_file::ParameterUse& use);
std::vector<PointerWord> constant_words(const types::TypedRun& typed, run::Id kernel);

// Whether `word`, which is one of `words`, may be a slot of an array that a count right before or
// after the array leaves unused.
bool is_past_count(const types::Variable& variable, const run_file::Bank& bank,
                   std::span<const PointerWord> words, const PointerWord& word);

// Whether a word that is both the start of one allocation and the end of the one before stands in
// its bank as the second of a pair (begin, end).
bool is_end_of_range(const run_file::Run& run, const std::vector<types::Variable>& variables,
                     const run_file::Bank& bank, const PointerWord& word, run::Id before);

}  // namespace cudatap::check
