// What probes logged of one thread: its instructions in order, with their operands.
#pragma once

#include <compare>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "cmd/records/records.h"
#include "cmd/traces/code.h"

namespace cudatap::traces {

struct Thread {
  run::Dimensions block{};
  run::Dimensions thread{};

  auto operator<=>(const Thread&) const = default;
};

struct Step {
  SiteId site = 0;
  // Into Trace::readings. There is one for each of the instruction's operands.
  uint32_t first_reading = 0;
  bool is_executed = true;
  // False for an instruction that cannot be probed, and that the thread must have passed.
  bool is_logged = true;
};

struct Trace {
  struct Reading {
    uint32_t first_word = 0;
    uint32_t words = 0;
  };

  // Empty if it was not available. A result is as the instruction left it.
  std::span<const uint32_t> operand(const Step& step, size_t index) const {
    const Reading& reading = readings[step.first_reading + index];
    return std::span(words).subspan(reading.first_word, reading.words);
  }

  std::vector<Step> steps;
  std::vector<Reading> readings;
  std::vector<uint32_t> words;
  // The thread went on, but the log has no more.
  bool is_cut = false;
};

struct Log {
  std::map<Thread, Trace> threads;
  // Records that `--first` left out.
  uint64_t left_out = 0;
};

// Reads what `probe -o` wrote of operands, for one launch of `code`. Throws Error if the file is
// damaged, is of other code, or has lost records.
Log read_log(const std::string& path, const Code& code);

// For the trace of a probe at all instructions: puts in those that probes skip.
void add_skipped_steps(Trace& trace, const Code& code);

// Of up to two words.
inline uint64_t number_of(std::span<const uint32_t> words) {
  return (words.empty() ? 0 : words[0]) | (words.size() > 1 ? uint64_t{words[1]} << 32 : 0);
}

}  // namespace cudatap::traces
