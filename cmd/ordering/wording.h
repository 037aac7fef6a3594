// How the findings about order name calls and streams.
#pragma once

#include "cmd/findings/repeats.h"
#include "cmd/ordering/calls.h"

namespace cudatap::ordering {

// "stream 2", "stream 0 (the default)"
std::string stream_in_words(const Run& run, Id stream);
// "on stream 2, by thread 1, at 0.412000 s". The thread is left out where the run has only one.
std::string whereabouts(const Run& run, const CallFacts& call);
// "a copy of 4,096 bytes", "a memset of 8 bytes", "launch 7"
std::string call_in_words(const Run& run, size_t step);
findings::Related related_call(const Run& run, std::string role, size_t step);

// The rules of order tell mistakes apart by up to five numbers.
using Tally = findings::Repeats<std::array<uint64_t, 5>>;

}  // namespace cudatap::ordering
